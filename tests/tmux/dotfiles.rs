//! Beacon's keys and badges beside a user's own `tmux.conf`.

use crate::bed::{Bed, until};

#[test]
fn doctor_names_a_key_that_was_taken_before_or_after_init() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.run(&["bind-key", "b", "break-pane"]);
    assert!(!bed.ok(&["doctor"]).contains("has no key"));
    bed.ok(&["tmux", "init"]);
    tmux.run(&["bind-key", "N", "new-window"]);
    let doctor = bed.ok(&["doctor"]);
    let named =
        ["popup", "next", "back"].map(|action| doctor.contains(&format!("{action} has no key")));
    assert_eq!(named, [true, true, false], "{doctor}");
    tmux.run(&["set", "-g", "@beacon_popup_key", "M-b"]);
    bed.ok(&["tmux", "init"]);
    assert!(!bed.ok(&["doctor"]).contains("popup has no key"));
}

#[test]
fn badges_outlast_a_reload_and_give_the_reloaded_border_back() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let border = || {
        ["pane-border-format", "pane-border-status"].map(|name| tmux.run(&["show", "-gv", name]))
    };
    for (lines, theirs) in [
        ("set -g pane-border-format one\nrun-shell 'beacon tmux init'", ["one", "off"]),
        ("run-shell 'beacon tmux init'\nset -g pane-border-format two", ["two", "off"]),
        ("set -g pane-border-status off", ["two", "off"]),
        ("set -g pane-border-status bottom\nset -g pane-border-format three", ["three", "bottom"]),
    ] {
        bed.ok(&["tmux", "enable-badges"]);
        bed.write("home/tmux.conf", format!("{lines}\n"));
        tmux.run(&["source-file", &bed.text("home/tmux.conf")]);
        bed.turn("s", lines);
        until(border, |now| *now == [format!("#{{@beacon_badge}}{}", theirs[0]), "top".to_owned()]);
        bed.ok(&["tmux", "disable-badges"]);
        assert_eq!(border(), theirs);
    }
}
