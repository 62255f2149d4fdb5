//! One Codex thread, through a rewind and past the end of its terminal.

use super::codex::{DIALOG, escalated};
use super::model::say;
use super::rig::real;
use crate::bed::until;

real! {
    fn a_rewound_thread_stays_one_and_resumes_with_a_request_that_no_terminal_shows(rig) {
        rig.install();
        let codex = rig.codex("");
        codex.is_idle();
        codex.prompt("FIRST try", [say("One.")]);
        until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["ready"]);
        let thread = codex.session()["session_id"].as_str().unwrap().to_owned();

        codex.keys(&["Escape"]);
        codex.until_shown("again to edit");
        codex.keys(&["Escape"]);
        codex.until_shown("Browsing");
        codex.keys(&["Enter"]);
        rig.bed.until_state(&thread, "idle");
        assert_eq!(rig.bed.sessions().len(), 1);

        rig.tmux.run(&["kill-pane", "-t", &codex.pane]);
        until(|| rig.bed.session(&thread)["state"].clone(), |state| state != "idle");
        rig.model.script("UNSEEN build", [escalated("asking never")]);
        rig.bed.sh(&format!("codex queue --thread {thread} --message 'UNSEEN build'"));
        assert!(rig.bed.until_state(&thread, "attention")["pane"].is_null());

        let pane = rig.bed.json(&["resume", &thread])["pane"].clone();
        until(|| rig.tmux.screen(pane.as_str().unwrap()), |screen| screen.contains(DIALOG));
        until(|| rig.bed.session(&thread), |session| session["pane"]["id"] == pane);
        assert_eq!(rig.bed.alert_kinds(), ["ready", "attention"]);
    }
}
