//! Alerts that come again, and a daemon that started before the desktop.

use beacon_proto::v1::{Caller, JumpRequest, State, Target, jump_request::Destination};
use serde_json::json;

use crate::bed::{Bed, declaration, until};

#[test]
fn a_banner_repeated_after_a_kill_replaces_its_twin_with_no_sound() {
    let bed = Bed::new();
    let desktop = bed.desktop();
    // An alert is not recorded while its command runs.
    let script = "cat >> \"$0\"; while [ -d \"$1\" ]; do sleep 0.1; done";
    let command = json!(["sh", "-c", script, bed.path("alerts"), bed.path("run")]);
    bed.write("beacon/config.toml", format!("alerts.command = {command}"));
    bed.ok(&["daemon", "start"]);
    bed.report("s", "attention");
    until(|| bed.read("beacon/shown.json"), |shown| shown.contains("server"));
    until(|| bed.alerts().len(), |sent| *sent == 1);
    bed.kill_daemon();
    bed.ok(&["daemon", "start"]);
    let banners = until(|| desktop.banners(), |banners| banners.len() == 2);
    assert!(banners[0].contains("sound-name") && banners[0].contains("uint32 0"), "{banners:?}");
    assert!(
        banners[1].contains("suppress-sound") && !banners[1].contains("uint32 0"),
        "{banners:?}"
    );
    until(|| desktop.shown(), |shown| *shown == Some(1));
    let alerts = until(|| bed.alerts(), |alerts| alerts.len() == 2);
    assert!(alerts[0]["id"].is_string() && alerts[0]["id"] == alerts[1]["id"]);
}

#[test]
fn a_session_that_flaps_makes_few_sounds() {
    let bed = Bed::started();
    let desktop = bed.desktop();
    for round in 1..=12 {
        bed.send([State::Working, State::Ready].map(|state| declaration("loop", state)));
        until(|| desktop.banners().len(), |asked| *asked == round);
    }
    let sounds = desktop.banners().iter().filter(|banner| banner.contains("sound-name")).count();
    assert!((1..=6).contains(&sounds), "{sounds}");
}

#[test]
fn a_terminal_opens_on_the_callers_desktop_or_else_on_the_one_that_systemd_knows() {
    for (stated, display) in [(vec!["DISPLAY=:7", "ENV=x"], ":7"), (vec![], ":8")] {
        let bed = Bed::new();
        bed.script("systemctl", "echo ENV=x; echo DISPLAY=:8");
        bed.script("terminal", &format!("echo \"$DISPLAY$ENV\" > {}", bed.text("tmp/opened")));
        bed.configure("terminal.command = [\"terminal\"]", "");
        bed.ok(&["daemon", "start"]);
        let tmux = bed.tmux("default");
        let agent = tmux.agent("claude", "api");
        agent.turn("a");
        let desktop_variables = stated.into_iter().map(str::to_owned).collect();
        let request = JumpRequest {
            destination: Some(Destination::Target(Target { name: "api".to_owned() })),
            caller: Some(Caller { desktop: true, desktop_variables, ..Caller::default() }),
        };
        std::thread::scope(|scope| {
            scope.spawn(|| bed.rpc(async |mut daemon| drop(daemon.jump(request).await)));
            let opened = until(|| bed.read("tmp/opened"), |opened| !opened.is_empty());
            assert_eq!(opened.trim(), display);
        });
    }
}
