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

/// Whether this process runs where a banner could be shown.
pub fn is_present() -> bool {
    let is_set = |name| std::env::var_os(name).is_some();
    cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set)
}
