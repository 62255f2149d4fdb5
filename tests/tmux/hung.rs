//! What a tmux server that has hung must not cost.

use crate::bed::{Bed, Frozen, until};

#[test]
fn a_request_can_still_be_answered_after_tmux_hung_before_any_key() {
    let mut bed = Bed::new();
    bed.env.insert("BEACON_PATIENCE", "4s".to_owned());
    bed.configure("answering = true", "");
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    let agent = tmux.agent("codex", "api");
    agent.prompt("a");
    agent.ask("make");
    agent.shell(
        "printf 'Would you like to run the following command?\\n$ make\\n1. Yes, proceed (y)\\n\\n\
         \\033]2;[ ! ] Action Required | api\\007' > /dev/tty",
    );
    let waits = |session: &serde_json::Value| {
        session["state"] == "attention" && session["pane"].is_object()
    };
    let session = until(|| agent.session(), waits);
    let request = session["requests"][0]["id"].as_str().unwrap();

    let frozen = Frozen::new(tmux.show(&agent.pane, "#{pid}").parse().unwrap());
    assert!(bed.fails(&["approve", request]).contains("did not answer"));
    drop(frozen);
    let _approve = bed.background("tmp/approve", &["approve", request]);
    tmux.until_shown(&agent.pane, "(y)\n\ny");
}
