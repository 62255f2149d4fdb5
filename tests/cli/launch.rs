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
fn an_agent_that_ends_at_once_is_an_error_and_a_subcommand_is_not() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let _terminal = tmux.attach("work");
    disguise(&bed, "exit 1");
    assert!(bed.fails(&["launch", "claude"]).contains("claude ended as soon as it started"));
    bed.ok(&["launch", "claude", "--", "--version"]);
}

#[test]
fn last_words_are_kept_when_tmux_hears_of_the_exit_first() {
    let bed = Bed::started();
    let _tmux = bed.tmux("default");
    let stall_tmux = "trap '' HUP; kill -STOP $PPID; (sleep 0.2; kill -CONT $PPID) &";
    disguise(&bed, &format!("{stall_tmux} echo 'no login'; exit 1"));
    // tmux takes the two in either order.
    for _ in 0..8 {
        let refusal = bed.fails(&["launch", "claude"]);
        assert!(refusal.contains("and said:\nno login"), "{refusal}");
    }
}

#[test]
fn a_started_pane_is_piped_only_if_the_person_pipes_it() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    disguise(&bed, "echo begun; exec ../tmp/claude -c 'cat; exit'");
    let released = |pane| {
        bed.ok(&["launch", "claude", ".", "--detach"]);
        let held = || tmux.run(&["show-options", "-p", "-t", pane]);
        until(held, |options| !options.contains("remain-on-exit"));
        tmux.show(pane, "#{pane_pipe}#{@beacon_piped}")
    };
    assert_eq!(released("%1"), "0");
    let log = format!("pipe-pane 'cat > {}'", bed.text("home/log"));
    tmux.run(&["set-hook", "-g", "after-new-window", &log]);
    assert_eq!(released("%2"), "1");
    until(|| bed.read("home/log"), |log| log.contains("begun"));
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
