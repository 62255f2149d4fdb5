//! Banners and the alert command.

use serde_json::json;

use crate::bed::{Bed, until};

#[test]
fn the_command_gets_one_line_with_the_route_and_no_private_text() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    until(|| agent.session(), |session| session["pane"].is_object());
    agent.ask("make secret");
    let alert = until(|| bed.alerts(), |alerts| !alerts.is_empty()).remove(0);
    assert_eq!(
        (&alert["kind"], &alert["title"]),
        (&json!("attention"), &json!("api · needs attention"))
    );
    assert!(
        alert["body"].as_str().unwrap().ends_with("s\nwork › api\nWants to use Bash"),
        "{alert:#}"
    );
    let session = &alert["session"];
    assert_eq!(
        session["pane"],
        json!({"socket": tmux.socket, "id": agent.pane, "session": "work", "window": "api"})
    );
    assert!(session["title"].is_null() && session["requests"][0]["summary"].is_null(), "{alert:#}");
}

#[test]
fn a_hanging_or_failing_command_holds_up_nothing_and_shows_in_doctor() {
    let bed = Bed::started();
    bed.write(
        "beacon/config.toml",
        format!(
            "alerts.command = {}",
            json!(["sh", "-c", "while [ -d \"$0\" ]; do sleep 0.1; done; exit 3", bed.path("run")])
        ),
    );
    bed.ok(&["health"]);
    for key in ["one", "two"] {
        bed.turn(key, "a");
        assert_eq!(bed.session(key)["state"], "ready");
    }
    std::fs::remove_dir(bed.path("run")).unwrap();
    assert_eq!(
        until(|| bed.beacon(&["doctor"]), |doctor| doctor.out.contains("exit status: 3")).code,
        1
    );
    bed.configure("", "");
    assert!(bed.ok(&["test", "ready", "--source", "codex"]).contains("Sent by command."));
    assert!(bed.alerts()[0]["body"].as_str().unwrap().starts_with("Codex · 1m 23s"));
    bed.ok(&["doctor"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_banner_keeps_names_as_text_and_every_acknowledgement_withdraws_it() {
    let bed = Bed::started();
    assert!(bed.ok(&["doctor"]).contains("no desktop notification server"));
    let (desktop, tmux) = (bed.desktop(), bed.tmux("default"));
    let agent = tmux.agent("claude", "api");
    tmux.run(&["rename-window", "-t", &agent.pane, "<b>a&b</b>"]);
    agent.turn("a");
    let banner = until(|| desktop.banners(), |banners| !banners.is_empty()).remove(0);
    assert!(banner.contains("work › &lt;b&gt;a&amp;b&lt;/b&gt;"), "{banner}");
    desktop.choose_acknowledge();
    until(|| agent.session(), |session| session["unread"] == false);

    agent.turn("b");
    until(|| desktop.shown(), |shown| *shown == Some(1));
    bed.ok(&["ack", "--all"]);
    until(|| desktop.shown(), |shown| *shown == Some(0));

    // With no client attached a click cannot land, so it stays unread and says why.
    agent.turn("c");
    desktop.click();
    until(
        || bed.read("beacon/beacond.log"),
        |log| log.contains("jump refused: no live tmux client"),
    );
    let banners = until(|| desktop.banners(), |banners| banners.len() == 4);
    assert!(
        banners[3].contains("could not take you there") && agent.session()["unread"] == true,
        "{banners:?}"
    );
}
