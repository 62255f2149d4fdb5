//! A turn is tracked, announced once, and one click lands on its pane.

use super::model::{after, say};
use super::rig::{Agent, Rig, real};
use crate::bed::{Desktop, until};

pub fn main_job(rig: &Rig, desktop: &Desktop, agent: &Agent, name: &str) {
    let terminal = rig.tmux.attach("work");
    agent.is_idle();
    agent.prompt("HELLO there", [after("reply", say("Hello."))]);
    until(|| agent.session(), |session| session["state"] == "working");
    assert_eq!(rig.tmux.view_of(&terminal), "work %0");
    rig.open("reply");

    let banner = until(|| desktop.banners(), |banners| !banners.is_empty()).remove(0);
    for part in ["project · ready", &format!("{name} · "), "work › project"] {
        assert!(banner.contains(part), "{banner}");
    }
    assert_eq!(agent.session()["state"], "ready");
    assert_eq!(agent.session()["unread"], true);
    desktop.click();
    until(|| agent.session(), |session| session["unread"] == false);
    assert_eq!(rig.tmux.view_of(&terminal), format!("work {}", agent.pane));
    assert_eq!(desktop.banners().iter().filter(|banner| banner.contains("· ready")).count(), 1);
    agent.goes("working ready", "ready");

    let doctor = rig.bed.json(&["doctor"]);
    let checked = doctor["agents"]
        .as_array()
        .unwrap()
        .iter()
        .find(|checked| checked["agent"] == name.to_lowercase())
        .unwrap();
    assert!(
        doctor["ok"] == true && checked["trusted"] != false && checked["last_heard_at"].is_string(),
        "{doctor:#}"
    );
}

real! {
    fn claude_is_tracked_announced_once_and_reached_by_a_click(rig) {
        let desktop = rig.bed.desktop();
        rig.install();
        main_job(rig, &desktop, &rig.claude(""), "Claude");
    }
}

real! {
    fn codex_is_tracked_announced_once_and_reached_by_a_click(rig) {
        let desktop = rig.bed.desktop();
        rig.install();
        main_job(rig, &desktop, &rig.codex("--no-daemon"), "Codex");
    }
}
