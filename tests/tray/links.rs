//! `beacon://` links.

use super::rig::{Closer, shown, terminal, until_front, windows};
use crate::bed::{Bed, until};

#[test]
fn the_desktop_follows_an_event_to_its_pane_and_only_the_inbox_opens_the_window() {
    let bed = Bed::started();
    let (desktop, tmux, _closer) = (bed.desktop(), bed.tmux("default"), Closer(&bed));
    let _manager = desktop.window_manager();
    bed.ok(&["install", "--apply", "--no-service"]);
    let api = tmux.agent("claude", "api");
    let _terminals = (terminal(&desktop, &tmux, "work"), desktop.xterm("other", "cat"));
    api.turn("a");

    let link = format!("beacon://event/{}", api.session()["id"].as_str().unwrap());
    desktop.run("gio", &["open", &link]);
    until_front(&desktop, "work");
    assert_eq!((shown(&tmux, "work"), windows(&desktop).len()), (api.pane.clone(), 0));

    desktop.run("gio", &["open", "beacon://event/nobody"]);
    until(|| desktop.banners(), |all| all.iter().any(|banner| banner.contains("nobody")));
    desktop.run("gio", &["open", "beacon://inbox"]);
    until_front(&desktop, "Beacon");
}

#[test]
fn a_link_takes_nothing_but_a_whole_id() {
    let bed = Bed::started();
    bed.turn("s", "a");
    for (link, error) in [
        ("beacon://event/api", "No session has the id api"),
        ("beacon://event/%250", "is not one of"),
        ("beacon://approve/api", "is not one of"),
        ("https://example.invalid", "is not one of"),
    ] {
        let said = bed.fails(&["gui", link]);
        assert!(said.contains(error), "{link}: {said}");
    }
    assert_eq!(bed.session("s")["unread"], true);
}
