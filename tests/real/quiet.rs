//! What is tracked and not announced: a loop's earlier runs, a quiet agent, and housekeeping.

use super::model::say;
use super::rig::real;
use crate::bed::until;

real! {
    fn a_loop_alerts_once_and_a_quiet_agent_never_though_both_are_billed(rig) {
        rig.install();
        let records = || rig.bed.json(&["export"]).as_array().unwrap().len();
        rig.model.script("SUM", [say("Summed.")]);
        rig.shell().keys(&["for n in 1 2; do claude -p SUM </dev/null; done", "Enter"]);
        until(records, |count| *count == 2);
        until(|| rig.bed.alert_kinds(), |kinds| !kinds.is_empty());

        let quiet = rig.shell();
        quiet.keys(&["export BEACON_QUIET=1", "Enter"]);
        quiet.start_claude("");
        quiet.is_idle();
        quiet.prompt("HUSH now", [say("Hushed.")]);
        quiet.goes("working ready", "ready");
        assert_eq!(quiet.session()["unread"], false);

        quiet.enter("/compact", "Enter");
        until(|| quiet.session(), |session| session["state"] != "ready" && session["state"] != "working");
        assert_eq!(records(), 3);
        assert_eq!(rig.bed.alert_kinds(), ["ready"]);
    }
}
