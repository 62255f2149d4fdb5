//! The variables that lead a program to the person's desktop.

pub const VARIABLES: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "SWAYSOCK",
    "XDG_RUNTIME_DIR",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
    "DBUS_SESSION_BUS_ADDRESS",
];

/// Those that this process has, each as `NAME=value`.
pub fn own_variables() -> Vec<String> {
    let entry = |name| std::env::var(name).ok().map(|value| format!("{name}={value}"));
    VARIABLES.into_iter().filter_map(entry).collect()
}
