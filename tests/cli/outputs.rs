//! Snapshots of what the commands print on each stream, and of their exit status.

use std::fs::File;

use rustix::pty::{self, OpenptFlags};
use serde_json::json;

use crate::bed::{Bed, Output, payload, until};

/// What differs between machines and runs.
const FILTERS: [(&str, &str); 8] = [
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", "[time]"),
    (r"\d{8}T\d{9}Z", "[time]"),
    (r"(?m) +(?:\d+m )?\d+s( ago|\.?$)", " [duration]$1"),
    (r#"(pid"?:?) \d+"#, "$1 [pid]"),
    (r"tmux-\d+", "tmux-[uid]"),
    (r"(tmux +version) \S+", "$1 [version]"),
    (r#"version [\d.]+(","part":"tmux")"#, "version [version]$1"),
    (r#"(_seconds":)[\d.]+"#, "$1[seconds]"),
];

/// Commands, each followed by its output and its exit status.
struct Transcript<'a> {
    bed: &'a Bed,
    text: String,
}

impl<'a> Transcript<'a> {
    fn new(bed: &'a Bed) -> Transcript<'a> {
        Transcript { bed, text: String::new() }
    }

    /// Runs `beacon` once for each line of arguments.
    fn run(&mut self, lines: &[&str]) {
        for line in lines {
            let output = self.bed.beacon(&line.split(' ').collect::<Vec<_>>());
            self.add(&format!("beacon {line}"), &output);
        }
    }

    fn add(&mut self, command: &str, output: &Output) {
        self.text += &format!("$ {command}\n");
        for (stream, text) in [("out", &output.out), ("err", &output.err)] {
            for line in text.lines() {
                self.text += format!("{stream}| {line}").trim_end();
                self.text.push('\n');
            }
        }
        self.text += &format!("exit {}\n\n", output.code);
    }

    /// Puts a name in place of each random id that the daemon has at this moment.
    fn hide_ids(&mut self) {
        for session in self.bed.json(&["status", "--all"])["sessions"].as_array().unwrap() {
            let requests = session["requests"].as_array().unwrap();
            let ids = requests.iter().map(|request| (&request["id"], "[request]"));
            for (id, name) in
                ids.chain([(&session["turn"]["id"], "[turn]"), (&session["id"], "[sid]")])
            {
                if let Some(id) = id.as_str() {
                    self.text = self.text.replace(id, name);
                }
            }
        }
    }

    #[track_caller]
    fn assert_snapshot(self, name: &str) {
        let text = self.text.replace(&self.bed.text(""), "[root]/");
        let text = text.replace(beacon_proto::VERSION, "[version]");
        insta::with_settings!({filters => FILTERS.to_vec(), omit_expression => true}, {
            insta::assert_snapshot!(name, text);
        });
    }
}

#[cfg(target_os = "linux")]
fn with_agents() -> Bed {
    let bed = Bed::new();
    bed.script("claude", "echo '2.1.358 (Claude Code)'");
    bed.script("codex", "echo 'codex-cli 0.177.3'");
    bed.script("update-desktop-database", "exit 0");
    bed
}

#[test]
fn with_no_daemon() {
    let bed = Bed::new();
    let mut transcript = Transcript::new(&bed);
    transcript.run(&["status", "status --json", "status --summary", "ping", "health"]);
    transcript.run(&["version", "daemon status", "daemon stop", "jump api"]);
    transcript.assert_snapshot("no_daemon");
}

#[test]
fn bad_arguments() {
    let bed = Bed::started();
    let mut transcript = Transcript::new(&bed);
    transcript.run(&["nothing", "jump", "ack", "test nothing", "status --state nothing"]);
    transcript.run(&["mute api --for 5", "export --since never", "report nothing --agent tool"]);
    transcript.run(&["report ready --agent tool --pane 7", "remote add all", "remote remove dev"]);
    transcript.assert_snapshot("bad_arguments");
}

#[test]
fn with_no_sessions() {
    let bed = Bed::started();
    let mut transcript = Transcript::new(&bed);
    transcript.run(&["status", "status --json", "status --summary", "status --summary --json"]);
    transcript.run(&["ack --all", "ack nobody", "ack nobody --json", "explain nobody"]);
    transcript.run(&["wait nobody", "stats", "export", "export --format csv", "sessions"]);
    transcript.run(&["notifications", "remote list", "version", "daemon status", "daemon stop"]);
    transcript.assert_snapshot("no_sessions");
}

#[test]
fn with_sessions() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let api = tmux.agent("claude", "api");
    api.prompt("a");
    api.ask("make");
    until(|| api.session(), |session| session["pane"].is_object());
    for (project, events) in
        [("web", &["UserPromptSubmit", "Stop"][..]), ("docs", &["UserPromptSubmit"])]
    {
        for event in events {
            let fields = json!({"cwd": format!("/projects/{project}"), "turn_id": "a"});
            bed.hook(&["codex"], payload(event, project, fields).to_string());
        }
    }
    bed.until_state("web", "ready");

    let mut transcript = Transcript::new(&bed);
    transcript.run(&["status", "status --summary", "status --state attention --json"]);
    transcript.run(&["status --state failed", "wait web", "wait api", "wait docs --timeout=3s"]);
    transcript.run(&["approve api", "mute web", "unmute web", "ack web", "status"]);
    transcript.hide_ids();
    transcript.assert_snapshot("sessions");
}

#[test]
fn jump_refusals() {
    let bed = Bed::started();
    let mut transcript = Transcript::new(&bed);
    transcript.run(&["jump nobody", "jump nobody --json", "jump-last", "next", "back"]);

    let tmux = bed.tmux("default");
    let detached = tmux.agent("claude", "detached");
    detached.turn("a");
    let closed = tmux.agent("claude", "closed");
    closed.turn("a");
    until(|| closed.session(), |session| session["pane"].is_object());
    tmux.run(&["kill-pane", "-t", &closed.pane]);
    until(|| closed.session(), |session| session["pane"].is_null());
    bed.turn("outside", "a");
    transcript.run(&["jump detached", "jump detached --json", "jump detached --client nobody"]);
    transcript.run(&["jump closed", "jump outside"]);
    bed.ok(&["demo"]);
    transcript.run(&["jump billing"]);
    transcript.hide_ids();
    transcript.assert_snapshot("jump_refusals");
}

// The service and the desktop's files are Linux's.
#[cfg(target_os = "linux")]
#[test]
fn install_and_uninstall() {
    let bed = with_agents();
    let mut transcript = Transcript::new(&bed);
    bed.write("home/.claude/settings.json", "{\n  \"model\": \"opus\",\n}\n");
    transcript.run(&["install", "uninstall"]);
    bed.write("home/.claude/settings.json", "{\n  \"model\": \"opus\"\n}\n");
    transcript.run(&["install", "install --apply", "install", "uninstall", "uninstall --apply"]);
    bed.script("claude", "echo '2.1.50 (Claude Code)'");
    bed.write("home/.codex/config.toml", "notify = [\"theirs\"]\n");
    transcript.run(&["install --apply --no-service"]);
    transcript.assert_snapshot("install");
}

#[cfg(target_os = "linux")]
#[test]
fn doctor() {
    let bed = with_agents();
    let mut transcript = Transcript::new(&bed);
    transcript.run(&["doctor"]);
    bed.ok(&["install", "--apply", "--no-service"]);
    // Banners and live sessions bring findings that arrive in their own time.
    bed.configure("", "banners = false");
    bed.ok(&["daemon", "start"]);
    bed.hook(&["claude"], payload("SessionEnd", "s", json!({})).to_string());
    until(|| bed.ok(&["health"]), |health| health.contains("no tmux server"));
    transcript.run(&["doctor", "doctor --json"]);
    bed.write("beacon/config.toml", "[alerts]\nready = \"yes\"\n");
    until(|| bed.beacon(&["health"]).code, |code| *code == 1);
    transcript.run(&["health"]);
    transcript.assert_snapshot("doctor");
}

#[test]
fn the_usage_of_the_hook_and_the_daemon() {
    let bed = Bed::new();
    // The hook shows its usage only to a terminal.
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&master).unwrap();
    pty::unlockpt(&master).unwrap();
    let device = pty::ptsname(&master, Vec::new()).unwrap().into_string().unwrap();

    let mut transcript = Transcript::new(&bed);
    for line in ["beacon-hook", "beacon-hook --help", "beacond --help", "beacond nothing"] {
        let words: Vec<_> = line.split(' ').collect();
        let mut command = bed.command(words[0]);
        let output = command.args(&words[1..]).stdin(File::open(&device).unwrap()).output();
        transcript.add(line, &output.unwrap().into());
    }
    transcript.assert_snapshot("usage");
}
