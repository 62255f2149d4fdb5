//! `beacon launch`

use crate::bed::{Bed, run, until};

/// A `claude` that runs this before anything shows that it is one.
fn disguise(bed: &Bed, commands: &str) {
    bed.script("starter", commands);
    bed.sh("cd ../bin; echo '#!/usr/bin/env starter' > claude; chmod +x claude; cp /bin/bash ../tmp/claude");
}

#[test]
fn the_pane_is_a_target_as_soon_as_it_is_printed() {
    let bed = Bed::started();
    let _tmux = bed.tmux("default");
    disguise(
        &bed,
        ": > begun; until [ -e go ]; do sleep 0.05; done; exec ../tmp/claude -c 'cat; exit'",
    );
    let mut launching = bed.background("launched", &["launch", "claude", ".", "--json"]);
    until(|| bed.path("home/begun").exists(), |begun| *begun);
    bed.beacon(&["health"]);
    assert_eq!((bed.sessions().len(), bed.read("launched")), (0, String::new()));
    bed.write("home/go", "");
    assert_eq!(launching.code(), Some(0));
    assert!(bed.read("launched").contains("%1"));
    assert!(bed.ok(&["wait", "%1", "--until", "idle"]).contains("  idle  "));
}

#[test]
fn a_prompt_waits_for_an_agent_that_is_slow_to_start() {
    let bed = Bed::started();
    let _tmux = bed.tmux("default");
    // It takes longer than an agent at rest is given.
    let agent = r"sleep 7
        draw() { printf '\033[2J\033[H────\n❯ \n────\033[2;3H'; }
        draw; read -r line; draw; echo $line > heard; cat; exit";
    bed.write("home/agent", agent);
    disguise(&bed, "exec ../tmp/claude agent");
    bed.ok(&["launch", "claude", ".", "--detach"]);
    bed.ok(&["send", "%1", "/hello", "--command"]);
    until(|| bed.read("home/heard"), |heard| heard.contains("/hello"));
}

#[test]
fn an_agent_that_ends_at_once_is_an_error_and_an_errand_is_not() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let _terminal = tmux.attach("work");
    disguise(&bed, "exit 1");
    assert!(bed.fails(&["launch", "claude"]).contains("claude ended as soon as it started"));
    bed.ok(&["launch", "claude", "--", "--version"]);
}

#[test]
fn it_gets_the_callers_configuration_folder_and_names_stay_text() {
    let mut bed = Bed::started();
    let folder = "#(touch x) $(touch x);";
    std::fs::create_dir(bed.path("home").join(folder)).unwrap();
    bed.env.insert("CODEX_HOME", bed.text("home/of-tmux"));
    let tmux = bed.tmux("default");
    bed.script("codex", "echo \"$CODEX_HOME|${PWD##*/}|$2\" > ~/said; exec cat");
    let mut launch = bed.command("beacon");
    launch.args(["launch", "codex", folder, "--", "--help", "#{pid};"]);
    assert_eq!(run(launch.env("CODEX_HOME", "mine"), b"").code, 0);
    let said = until(|| bed.read("home/said"), |said| said.ends_with('\n'));
    assert_eq!(said, format!("{}|{folder}|#{{pid}};\n", bed.text("home/mine")));
    assert_eq!(tmux.show("%1", "#{window_name}").replace("\\$", "$"), folder);
}
