//! Launching, prompting and reading the real agents, as a script or another agent does.

use serde_json::{Value, json};

use super::kinds::{self, Kind};
use super::model::{Step, after, call, say};
use super::rig::{Agent, Rig};
use crate::bed::{Bed, run, tool, until};

const HOSTILE: &str =
    "one; #{pane_id} $(touch pwned) `id` 'a' \"b\" \\n é 日本\n  -l C-c Enter ;\n\nlast @nobody \\";

/// The agents that have no channel of their own.
pub const TYPED: [&str; 2] = ["gemini", "copilot"];

macro_rules! for_all_six {
    ($test:ident) => {
        $crate::real::fleet::for_all_six!($test, $test, with);
    };
    ($module:ident, $test:ident, $with:ident) => {
        mod $module {
            $crate::real::fleet::for_all_six!(@each $test, $with, with_tools_claude "claude", with_tools_codex "codex", with_tools_gemini "gemini",
                with_tools_copilot "copilot", with_tools_opencode "opencode", with_tools_pi "pi");
        }
    };
    (@each $test:ident, $with:ident, $($name:ident $agent:literal),+) => {$(
        #[test]
        #[ignore = "needs the real agents, which tests/run installs"]
        fn $name() {
            $crate::real::fleet::$with(&[$agent], |rig| super::$test(rig, $agent));
        }
    )+};
}

pub(super) use for_all_six;

pub fn with(agents: &[&str], test: impl FnOnce(&Rig)) {
    with_in(Bed::new, agents, test);
}

/// Agents draw otherwise where they learn the terminal's colours, which a recent tmux tells them.
pub fn with_colours(agents: &[&str], test: impl FnOnce(&Rig)) {
    let make_bed = || {
        let bed = Bed::new();
        std::fs::remove_file(bed.path("bin/tmux")).unwrap();
        bed.link("tmux", tool("bin/tmux").as_ref());
        bed
    };
    with_in(make_bed, agents, |rig| {
        rig.tmux.run(&["set-option", "-g", "window-style", "fg=#dddddd,bg=#202020"]);
        test(rig);
    });
}

fn with_in(make_bed: impl FnOnce() -> Bed, agents: &[&str], test: impl FnOnce(&Rig)) {
    let kinds =
        Vec::from_iter(Kind::ALL.into_iter().filter(|kind| agents.contains(&&*kind.name())));
    kinds::run_in(make_bed, &kinds, |rig| {
        rig.bed.configure("answering = true", "");
        rig.model.script("ECHO", [Step::Echo]);
        rig.bed.sh("mkdir -p project");
        rig.install();
        super::codex_trust::trust_codex_hooks(rig.bed);
        test(rig);
    });
}

pub fn remove_claudes_mod(rig: &Rig) {
    std::fs::remove_dir_all(rig.bed.path("home/.claude/skills/beacon")).unwrap();
}

pub fn launch<'a>(rig: &'a Rig, agent: &str, flags: &[&str]) -> Agent<'a> {
    let launched = rig
        .bed
        .json(&[&["launch", agent, &rig.bed.text("home/project"), "--detach"], flags].concat());
    let launched = Agent { rig, pane: launched["pane"].as_str().unwrap().to_owned() };
    if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.name() == agent && flags.is_empty())
    {
        launched.until_shown(kind.prompt());
    }
    launched
}

/// The model says the prompt back, so the answer shows that it arrived once and whole.
#[track_caller]
pub fn echoes(agent: &Agent, text: &str) {
    let prompt = format!("ECHO {text} ENDS");
    let sent = run(
        agent.rig.bed.command("beacon").args(["send", &agent.pane, "--wait"]),
        prompt.as_bytes(),
    );
    let start = |text: &str| String::from_iter(text.chars().take(300));
    assert!(
        sent.out == format!("{prompt}\n") && sent.code == 0,
        "{}: {} {}",
        start(text),
        start(&sent.out),
        sent.err
    );
}

fn long(agent: &str) -> String {
    // Copilot keeps a longer paste in a file, and gives the model only its name.
    let lines = if agent == "copilot" { 500 } else { 5600 };
    (0..lines)
        .map(|line: u64| format!("{:016x} $\n", line.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
        .collect()
}

for_all_six!(prompts_arrive_whole_or_are_refused_and_each_gets_its_own_answer);
for_all_six!(
    prompts_arrive_where_the_terminal_tells_its_colours,
    prompts_arrive_whole_or_are_refused_and_each_gets_its_own_answer,
    with_colours
);

fn prompts_arrive_whole_or_are_refused_and_each_gets_its_own_answer(rig: &Rig, name: &str) {
    let agent = &launch(rig, name, &[]);
    let pane = agent.pane.as_str();
    echoes(agent, HOSTILE);
    assert_eq!(rig.bed.ok(&["read", pane]), format!("ECHO {HOSTILE} ENDS\n"));
    std::thread::scope(|scope| {
        for number in 0..3 {
            let (bed, prompt) = (rig.bed, format!("ECHO sender {number} ENDS"));
            scope.spawn(move || {
                assert_eq!(bed.ok(&["send", pane, &prompt, "--wait"]).trim(), prompt)
            });
        }
    });

    rig.model.script("SLOW", [after("slow", say("The slow answer."))]);
    agent.command("SLOW words");
    rig.until_held("slow");
    until(|| agent.session(), |session| session["state"] == "working");
    let mut queued =
        rig.bed.background("tmp/queued", &["send", pane, "ECHO behind it ENDS", "--wait"]);
    until(|| agent.session(), |session| session["queued"] == 1);
    assert!(rig.bed.fails(&["read", pane]).contains("its turn is not over"));
    rig.open("slow");
    assert_eq!((queued.code(), &*rig.bed.read("tmp/queued")), (Some(0), "ECHO behind it ENDS\n"));

    agent.keys(&["-l", "my draft"]);
    agent.until_shown("my draft");
    assert!(rig.bed.fails(&["send", pane, "/help", "--command"]).contains("draft"));
    if TYPED.contains(&name) {
        assert!(rig.bed.fails(&["send", pane, "ECHO no"]).contains("draft"));
    }
    agent.keys(&["C-u"]);
    until(|| rig.tmux.screen(pane), |screen| !screen.contains("my draft"));
    assert!(rig.bed.fails(&["send", pane, "/clear"]).contains("--command"));
    assert!(rig.bed.fails(&["send", pane, "ECHO \u{1b}[31m"]).contains("U+001B"));
    rig.bed.ok(&["send", pane, "!touch by-shell", "--command", "--wait"]);
    until(|| rig.bed.path("home/project/by-shell").exists(), |exists| *exists);
    echoes(agent, &long(name));
    if matches!(name, "claude" | "codex" | "gemini" | "copilot") {
        let before = rig.tmux.screen(pane);
        agent.keys(&["C-r"]);
        until(
            || rig.tmux.screen(pane),
            |screen| {
                *screen != before
                    && (screen.to_lowercase().contains("search") || screen.contains("(r:)"))
            },
        );
        assert_eq!(rig.bed.beacon(&["send", pane, "/help", "--command"]).code, 10);
        agent.keys(&["Escape"]);
    }
    if name == "pi" {
        rig.bed.ok(&["send", pane, "/model", "--command"]);
        assert_eq!(rig.bed.beacon(&["send", pane, "/help", "--command"]).code, 10);
        agent.keys(&["Escape"]);
    }

    rig.model.script("APPROVE", [kinds::asking(name, "never")]);
    assert_eq!(rig.bed.beacon(&["send", pane, "APPROVE it \\", "--wait"]).code, 10);
    assert_eq!(rig.bed.beacon(&["send", pane, "ECHO no"]).code, 10);
    assert!(
        ["never.reached", "pwned"].iter().all(|file| !rig
            .bed
            .path("home/project")
            .join(file)
            .exists())
    );
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_three_kinds_in_three_worktrees_give_three_whole_answers() {
    let names = ["claude", "codex", "gemini"];
    with(&names, |rig| {
        rig.bed.sh("cd project; git init -qb main; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty");
        let agents = names.map(|name| {
            launch(
                rig,
                name,
                &["--worktree", &format!("by-{name}"), "--prompt", &format!("ECHO {name} ENDS")],
            )
        });
        agents[2].answer("Do you trust the files", "Enter");
        until(|| agents[2].session(), |session| session["turn"].is_object());
        let waited = rig.bed.json(&["wait", "by-claude", "project/by-codex", "by-gemini"]);
        let answers = waited["results"].as_array().unwrap().iter().map(|it| it["answer"].clone());
        assert_eq!(Vec::from_iter(answers), names.map(|name| format!("ECHO {name} ENDS")));
        assert_eq!(rig.bed.sh("cd project; git status --porcelain"), "");

        let rounds = if std::env::var_os("BEACON_TEST_LONG").is_some() { 67 } else { 2 };
        let (bed, panes) = (rig.bed, agents.map(|agent| agent.pane));
        std::thread::scope(|scope| {
            for pane in &panes {
                scope.spawn(move || {
                    for round in 0..rounds {
                        let text = if round % 22 == 21 { long("") } else { HOSTILE.to_owned() };
                        let prompt = format!("ECHO {pane} {round} {text} ENDS");
                        let sent = run(
                            bed.command("beacon").args(["send", pane, "--wait"]),
                            prompt.as_bytes(),
                        );
                        assert!(sent.out.trim_end() == prompt, "{pane} {round}: {}", sent.err);
                    }
                });
            }
        });
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_vim_mode_a_remapped_key_and_a_command_are_sent() {
    with(&["gemini"], |rig| {
        rig.bed.sh(r#"sed -i.old '1s/^{/{"editorMode": "vim", /' .claude.json
            sed -i.old 's/"general": {/&"vimMode": true,/' .gemini/settings.json
            printf '[tui.keymap.composer]\nsubmit = "ctrl-x"\n' >> .codex/config.toml"#);
        let bindings = json!({"bindings": [{"context": "Chat", "bindings": {"enter": "chat:newline", "alt+s": "chat:submit"}}]});
        rig.bed.write("home/.claude/keybindings.json", bindings.to_string());
        remove_claudes_mod(rig);
        for name in ["claude", "gemini", "codex"] {
            let agent = launch(rig, name, &["--name", name]);
            if name != "codex" {
                agent.until_shown("INSERT");
                agent.keys(&["Escape"]);
                until(
                    || rig.tmux.screen(&agent.pane),
                    |screen| !screen.contains("-- INSERT") && !screen.contains("[INSERT]"),
                );
            }
            echoes(&agent, "dd");
            let first = agent.session()["session_id"].clone();
            rig.bed.ok(&[
                "send",
                name,
                if name == "codex" { "/new" } else { "/clear" },
                "--command",
            ]);
            until(|| agent.session(), |session| session["state"] == "idle");
            echoes(&agent, "again");
            assert!(agent.session()["session_id"] != first && agent.session()["label"] == name);
        }
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_claude_runs_another_agent_through_mcp() {
    delegates("claude");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_codex_runs_another_agent_through_mcp_from_its_sandbox() {
    delegates("codex");
}

/// Only the parent's own answer alerts, and the person stays where they are.
fn delegates(name: &str) {
    with(&[], |rig| {
        rig.bed.ok(&["install", "--apply", "--no-service", "--mcp"]);
        rig.claude_settings(|settings| settings["permissions"]["allow"] = json!(["mcp__beacon"]));
        rig.bed.sh("printf 'default_tools_approval_mode = \"approve\"\\n' >> .codex/config.toml");
        let using =
            |action: &str, input: Value| call(format!("mcp__beacon__{action}").leak(), input);
        let steps = [
            using("launch", json!({"agent": "claude", "name": "worker"})),
            using("send", json!({"target": "worker", "text": "ECHO from afar ENDS", "wait": true})),
            using("list", json!({})),
            using("stop", json!({"target": "worker"})),
            say("Collected."),
        ];
        rig.model.script("DELEGATE", steps);
        let terminal = rig.tmux.attach("work");
        let view = rig.tmux.view_of(&terminal);
        let parent = launch(rig, name, &[]);
        assert_eq!(rig.bed.ok(&["send", &parent.pane, "DELEGATE it", "--wait"]), "Collected.\n");
        assert!(rig.model.has_heard(r#"\"answer\":\"ECHO from afar ENDS\""#));
        assert!(rig.model.has_heard(" · worker · claude · "));
        assert!(rig.model.has_heard(r#"\"interrupted\":false"#));
        let worker = &rig.bed.json(&["read", "worker"])["session"];
        assert!(worker["parent"].is_string() && worker["unread"] == false, "{worker}");
        assert!(rig.bed.ok(&["status"]).contains("works for project"));
        assert_eq!(
            (rig.bed.alert_kinds(), rig.tmux.view_of(&terminal)),
            (vec!["ready".to_owned()], view)
        );
    });
}
