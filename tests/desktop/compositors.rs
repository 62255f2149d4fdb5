//! The real KWin and GNOME Shell, headless. They run only with `BEACON_TEST_LONG`.

use std::process::Stdio;

use super::plain::{each_gets_its_own_jump, foot, without_tmux};
use crate::bed::{Bed, Running, until};

fn start(bed: &Bed, program: &str, arguments: &[&str]) -> Running {
    let log = std::fs::File::create(bed.path(&format!("tmp/{program}.log"))).unwrap();
    Running(
        bed.command(program)
            .args(arguments)
            .env_remove("WAYLAND_DISPLAY")
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .unwrap(),
    )
}

/// Its bus stands in for the system's too.
fn on_wayland(desktop: &str) -> (Bed, Running) {
    let mut bed = without_tmux();
    let address = bed.env["DBUS_SESSION_BUS_ADDRESS"].clone();
    bed.env.extend([
        ("WAYLAND_DISPLAY", "wayland-0".to_owned()),
        ("XDG_CURRENT_DESKTOP", desktop.to_owned()),
        ("GSETTINGS_BACKEND", "keyfile".to_owned()),
        ("DBUS_SYSTEM_BUS_ADDRESS", address),
    ]);
    let bus = bed.bus();
    (bed, bus)
}

#[test]
#[ignore = "needs KWin"]
fn kde_raises_each_window() {
    let (bed, _bus) = on_wayland("KDE");
    // A container may refuse the installed file its capabilities, which a copy does not have.
    bed.sh("cp /usr/bin/kwin_wayland ../bin");
    let _kwin =
        start(&bed, "kwin_wayland", &["--virtual", "--no-lockscreen", "--socket", "wayland-0"]);
    until(|| bed.path("run/wayland-0").exists(), |listens| *listens);
    // foot crashes on KWin's virtual screen.
    each_gets_its_own_jump(&bed, |command| {
        let mut kitty = bed.command("kitty");
        Running(kitty.args(["--", "sh", "-c", command]).stderr(Stdio::null()).spawn().unwrap())
    });
}

#[test]
#[ignore = "needs GNOME Shell"]
fn gnome_raises_each_window_through_the_extension() {
    let (bed, _bus) = on_wayland("ubuntu:GNOME");
    let enabled = || bed.sh("gsettings get org.gnome.shell enabled-extensions");
    bed.sh("gsettings set org.gnome.shell enabled-extensions \"['mine@example.com']\"");
    let before = enabled();
    assert!(bed.ok(&["install", "--apply", "--no-service"]).contains("Log out and in"));
    let _shell =
        start(&bed, "gnome-shell", &["--headless", "--no-x11", "--virtual-monitor", "1280x800"]);
    until(|| bed.read("tmp/gnome-shell.log"), |log| log.contains("GNOME Shell started"));
    each_gets_its_own_jump(&bed, |command| foot(&bed, command));
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(enabled(), before);
}
