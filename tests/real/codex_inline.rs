//! Codex for a user who keeps their hooks in `config.toml`.

use super::model::{after, say};
use super::rig::real;

real! {
    fn hooks_in_codexs_config_are_trusted_and_heard(rig) {
        let file = "home/.codex/config.toml";
        let theirs = "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"true\"\n";
        rig.bed.write(file, rig.bed.read(file) + theirs);
        rig.install();
        assert!(!rig.bed.path("home/.codex/hooks.json").exists());
        let codex = rig.codex("");
        codex.is_idle();
        codex.prompt("SLOW thought", [after("slow", say("Done."))]);
        codex.goes("working", "");
        rig.open("slow");
        codex.goes("ready", "ready");
        let doctor = rig.bed.beacon(&["doctor"]).out;
        assert!(doctor.contains("codex     trusted"), "{doctor}");
        assert!(doctor.contains("codex     last heard from"), "{doctor}");
    }
}
