//! The script in the manual.

use super::model::{after, say};
use super::rig::real;
use crate::bed::{examples, until};

real! {
    fn the_manuals_script_waits_for_any_then_for_all_and_exports(rig) {
        rig.install();
        // The user has trusted Beacon's hooks in Codex.
        rig.codex("").is_idle();
        rig.model.script("Fix the tests", [after("first", say("Done."))]);
        rig.model.script("Write the docs", [after("rest", say("Done."))]);
        rig.model.script("Review the diff", [after("rest", say("Done."))]);
        rig.bed.write("home/three.sh", &examples("docs/scripting.md", "bash")[0]);
        let shell = rig.shell();
        shell.keys(&["bash ~/three.sh > ~/said 2>&1; echo status $? >> ~/said", "Enter"]);

        let working = || rig.bed.json(&["status", "--summary", "--state", "working"])["total"].clone();
        until(|| (working(), rig.bed.read("home/said")), |(working, _)| *working == 3);
        assert_eq!(rig.bed.read("home/said"), "");
        rig.open("first");
        let said = until(|| rig.bed.read("home/said"), |said| !said.is_empty());
        assert!(said.lines().count() == 1 && said.contains("  ready  "), "{said}");
        rig.open("rest");
        let said = until(|| rig.bed.read("home/said"), |said| said.contains("status"));
        assert!(said.ends_with("Wrote 3 turns to time.csv.\nstatus 0\n"), "{said}");
        let time = rig.bed.read("home/project/time.csv");
        assert_eq!([",claude,", ",codex,"].map(|agent| time.matches(agent).count()), [2, 1]);
    }
}
