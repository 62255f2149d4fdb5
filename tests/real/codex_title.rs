//! Codex with a title that shows neither its thread nor its work.

use super::codex::{DIALOG, escalated};
use super::model::after;
use super::rig::real;

real! {
    fn with_no_name_and_no_spinner_a_thread_has_its_pane_and_its_states(rig) {
        let config = rig.bed.read("home/.codex/config.toml");
        let tui = "tui = { animations = false, terminal_title = ['model', 'activity', 'project'] }";
        rig.bed.write("home/.codex/config.toml", format!("{tui}\n{config}"));
        rig.install();
        let codex = rig.codex("");
        codex.is_idle();
        codex.prompt("APPROVE the build", [after("start", escalated("asking build"))]);
        codex.goes("working", "");
        rig.open("start");
        codex.goes("attention", "attention");
        codex.answer(DIALOG, "y");
        rig.until_held("build");
        codex.goes("working", "");
        rig.open("build");
        codex.goes("ready", "ready");
        assert_eq!(rig.bed.sessions().len(), 1);
    }
}
