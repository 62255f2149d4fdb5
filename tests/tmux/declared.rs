//! `[[custom_agents]]`, with a shell script as the agent.

use crate::bed::{Bed, until};

const DECLARATION: &str = "[[custom_agents]]\nname = 'Toy'\nprograms = ['toy']\n\
    working = ['^busy']\nattention = ['sure\\? *$']\nresume = ['toy', 'again']\n";

#[test]
fn a_script_is_launched_explained_announced_and_resumed() {
    let bed = Bed::new();
    bed.configure(DECLARATION, "");
    bed.script(
        "toy",
        "echo \"toy $1\"; while read -r line; do printf '\\033[2J%s' \"$line\"; done",
    );
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    let _terminal = tmux.attach("work");
    let launched = bed.json(&["launch", "toy", &bed.text("home")]);
    let pane = launched["pane"].as_str().unwrap();
    let goes = |line: &str, state: &str| {
        tmux.keys(pane, &[line, "Enter"]);
        until(|| bed.sessions(), |sessions| sessions[0]["state"] == state)
    };
    goes("busy", "working");
    let explained = bed.ok(&["explain", pane]);
    assert!(explained.contains("working: '^busy' matches the last line"), "{explained}");
    goes("sure?", "attention");
    goes("busy", "working");
    let id = goes("done", "ready")[0]["id"].as_str().unwrap().to_owned();
    until(|| bed.alert_kinds(), |kinds| *kinds == ["attention", "ready"]);
    assert_eq!(bed.turns(&["--agent", "toy"]).len(), 1);

    tmux.keys(pane, &["C-d"]);
    until(|| bed.sessions(), |sessions| sessions[0]["state"] == "ended");
    let resumed = bed.json(&["resume", &id]);
    tmux.until_shown(resumed["pane"].as_str().unwrap(), "toy again");
}

#[test]
fn a_bad_pattern_is_named_with_its_line() {
    let bed = Bed::new();
    let list = "working = [\n  'fine',\n  'open(',\n]";
    bed.configure(&DECLARATION.replace("working = ['^busy']", list), "");
    bed.ok(&["daemon", "start"]);
    let report = bed.beacon(&["doctor"]).out;
    assert!(report.contains("line 6") && report.contains("'open('"), "{report}");
}
