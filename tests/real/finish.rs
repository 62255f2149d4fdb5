//! Tasks from their launch to their end, with the real agents and real git.

use serde_json::json;

use super::claude::bash;
use super::fleet::{launch, with};
use super::model::{call, say};
use super::rig::{Agent, KEY_GUARD, Rig};
use crate::bed::until;
use crate::worktrees::add_shop;

const RECIPE: &str = r#"check = 'if [ -e one ] && [ -e two ]; then echo "one and two"; exit 1; fi'
ports = ["PORT"]"#;

/// Claude may run any command, and so may Codex within its sandbox.
pub fn prepare(rig: &Rig, recipe: &str) {
    add_shop(rig.bed, "project");
    rig.claude_settings(|settings| settings["permissions"]["allow"] = json!(["Bash"]));
    rig.bed.write("home/project/.beacon.toml", recipe);
    rig.bed.ok(&["trust", "project", "--yes"]);
}

pub fn shell(agent: &str, command: &str) -> super::model::Step {
    if agent == "codex" { call("exec_command", json!({"cmd": command})) } else { bash(command) }
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_one_task_lands_one_is_refused_and_one_is_mended_by_its_author() {
    with(&[], |rig| {
        prepare(rig, RECIPE);
        let tasks = [
            ("one", "codex", "echo one > b"),
            ("two", "codex", ":"),
            ("three", "claude", "echo three > b"),
        ];
        for (name, agent, edit) in tasks {
            let work = shell(agent, &format!("printenv PORT > {name}; {edit}"));
            rig.model.script(&format!("TASK-{name}"), [work, say("Done.")]);
            launch(rig, agent, &["-w", name, "-p", &format!("TASK-{name} now")]);
        }
        rig.bed.ok(&["wait", "one", "two", "three"]);
        for worktree in rig.bed.json(&["worktrees"])["worktrees"].as_array().unwrap() {
            let noted = rig.bed.read(&format!(
                "home/project.worktrees/{0}/{0}",
                worktree["branch"].as_str().unwrap()
            ));
            assert_eq!(noted, format!("{}\n", worktree["ports"]["PORT"]), "{worktree}");
        }

        let finished = rig.bed.json(&["finish", "one", "two", "three", "--yes"]);
        let results = finished["results"].as_array().unwrap().iter().map(|it| &it["result"]);
        assert_eq!(Vec::from_iter(results), ["landed", "check_failed", "conflict"], "{finished}");

        rig.model.script("AGAIN", [shell("codex", "printenv PORT > again"), say("Done.")]);
        rig.bed.ok(&["stop", "two", "--quit"]);
        let pane = rig.bed.json(&["resume", "two"])["pane"].as_str().unwrap().to_owned();
        rig.bed.ok(&["send", &pane, "AGAIN now", "--wait"]);
        rig.bed.sh("cd project.worktrees/two; cmp two again");

        // Its author has gone meanwhile, and is resumed with its ports.
        let port = rig.bed.read("home/project.worktrees/three/three");
        rig.bed.ok(&["stop", "three", "--quit"]);
        let mend = "git add -A; git commit -qm three; git rebase main; printenv PORT > b; git add b; GIT_EDITOR=true git rebase --continue";
        rig.model.script("it conflicts with main in b", [bash(mend), say("Mended.")]);
        assert!(
            rig.bed
                .beacon(&["finish", "three", "--yes", "--hand-back"])
                .out
                .contains("Claude has been told")
        );
        until(|| rig.bed.beacon(&["read", "three"]).out, |answer| answer == "Mended.\n");
        rig.bed.ok(&["finish", "three", "--yes"]);
        assert_eq!(
            rig.bed.sh("cd project; cat b; git log --format=%s; ls ../project.worktrees"),
            port + "three\nFinish one\nstart\ntwo\n"
        );
        let labels = || Vec::from_iter(rig.bed.sessions().iter().map(|it| it["label"].clone()));
        until(
            || (labels(), rig.tmux.run(&["list-panes", "-a"]).lines().count()),
            |left| *left == (vec![json!("project/two")], 2),
        );
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_a_question_about_the_new_folder_is_a_need_and_the_prompt_waits() {
    with(&[], |rig| {
        add_shop(rig.bed, "other");
        let launched = rig.bed.json(&[
            "launch",
            "claude",
            "other",
            "-d",
            "-w",
            "fix",
            "-p",
            "ECHO hello ENDS",
        ]);
        assert_eq!(launched["prompt_waits"], true);
        let agent = Agent { rig, pane: launched["pane"].as_str().unwrap().to_owned() };
        until(|| rig.bed.alert_kinds(), |kinds| *kinds == ["attention"]);
        std::thread::sleep(KEY_GUARD);
        if rig
            .tmux
            .screen(&agent.pane)
            .lines()
            .any(|line| line.contains('❯') && line.contains("No"))
        {
            agent.keys(&["Down"]);
        }
        agent.answer("trust", "Enter");
        until(|| rig.bed.beacon(&["read", "fix"]).out, |answer| answer == "ECHO hello ENDS\n");
    });
}
