//! Runs the real agents in a real tmux, against the mock model, with no network.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_client::Inbox;
use beacon_proto::v1::WatchRequest;
use beacon_system::process;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::model::{Model, Step};
use crate::bed::{Bed, Tmux, block_on, isolated, signal, until};

const KEY: &str = "sk-ant-dummy-00000000000000000000";
/// Both agents ignore keys for a moment after a dialog opens, and show no sign of it.
pub const KEY_GUARD: Duration = Duration::from_millis(600);

/// Declares a test that gets a [`Rig`], in a network namespace of its own on Linux.
macro_rules! real {
    (fn $name:ident($rig:ident) $body:block) => {
        #[test]
        #[ignore = "needs the real agents, which tests/run installs"]
        fn $name() {
            $crate::real::rig::run(|$rig| $body);
        }
    };
}
pub(crate) use real;

pub fn run(test: impl FnOnce(&Rig)) {
    run_in(Bed::new, test);
}

pub fn run_in(make_bed: impl FnOnce() -> Bed, test: impl FnOnce(&Rig)) {
    run_with(make_bed, |_, _| {}, test);
}

/// `add` sets up more agents than the first two.
pub fn run_with(
    make_bed: impl FnOnce() -> Bed,
    add: impl FnOnce(&mut Bed, &Model),
    test: impl FnOnce(&Rig),
) {
    if !isolated("--net") {
        return;
    }
    let mut bed = make_bed();
    let model = Model::serve(bed.path("home/project"));
    prepare(&mut bed, &model);
    add(&mut bed, &model);
    test(&Rig {
        tmux: bed.tmux("default"),
        bed: &bed,
        model,
        timeline: Arc::default(),
        alerts_seen: Cell::new(0),
    });
}

fn prepare(bed: &mut Bed, model: &Model) {
    let agents = PathBuf::from(
        std::env::var_os("BEACON_TEST_AGENTS").expect("run these tests with tests/run"),
    );
    for name in ["claude", "codex"] {
        bed.link(name, &agents.join("node_modules/.bin").join(name));
    }
    let quiet = [
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    ];
    bed.env.extend(quiet.map(|name| (name, "1".to_owned())));
    bed.env.extend([
        ("ANTHROPIC_API_KEY", KEY.to_owned()),
        ("ANTHROPIC_BASE_URL", model.url.clone()),
        ("CLAUDE_CODE_MAX_RETRIES", "0".to_owned()),
        ("CLAUDE_CODE_TMPDIR", bed.text("tmp")),
        ("MOCK_API_KEY", "dummy".to_owned()),
        ("SHELL", "/bin/bash".to_owned()),
    ]);
    let project = bed.text("home/project");
    // Codex runs commands in a login shell, which resets PATH.
    bed.write("home/.bash_profile", format!("PATH={}\n", bed.env["PATH"]));
    // `allowed` never asks, and `asking` always does. Both wait at the gate that they are given.
    for name in ["allowed", "asking"] {
        bed.script(
            name,
            &format!("until [ -e {project}/$1 ]; do : > {project}/$1.reached; sleep 0.05; done"),
        );
    }
    let onboarded = json!({
        "hasCompletedOnboarding": true, "theme": "dark", "hasSeenAutoDefaultNudge": true,
        "customApiKeyResponses": {"approved": [KEY[KEY.len() - 20..]], "rejected": []},
        "projects": {&project: {"hasTrustDialogAccepted": true}},
    });
    bed.write("home/.claude.json", onboarded.to_string());
    let permissions = json!({"permissions": {"defaultMode": "default", "allow": ["Bash(allowed:*)", "Bash(claude:*)"]}});
    bed.write("home/.claude/settings.json", format!("{permissions:#}\n"));
    let config = format!(
        r#"model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ daemon_updates = false, plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{}/v1", wire_api = "responses", env_key = "MOCK_API_KEY", request_max_retries = 0, stream_max_retries = 0 }}

[projects."{project}"]
trust_level = "trusted"
"#,
        model.url
    );
    bed.write("home/.codex/config.toml", config);
}

pub struct Rig<'a> {
    pub bed: &'a Bed,
    pub tmux: Tmux<'a>,
    pub model: Model,
    /// Each state that a pane has gone through since it was last checked, as `Watch` told it.
    timeline: Arc<Mutex<Vec<(String, String)>>>,
    alerts_seen: Cell<usize>,
}

pub struct Agent<'a> {
    pub rig: &'a Rig<'a>,
    pub pane: String,
}

impl Rig<'_> {
    pub fn install(&self) {
        self.bed.ok(&["install", "--apply", "--no-service"]);
        self.start_daemon();
    }

    pub fn start_daemon(&self) {
        let is_restart = self.bed.paths().database().exists();
        self.bed.ok(&["daemon", "start"]);
        let (paths, timeline, (watching, ready)) =
            (self.bed.paths(), self.timeline.clone(), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            block_on(async {
                let mut daemon = beacon_proto::client::connect(&paths).await.unwrap();
                let mut stream = daemon.watch(WatchRequest::default()).await.unwrap().into_inner();
                let (mut mirror, mut last, mut is_first) = (Inbox::default(), Vec::new(), true);
                while let Ok(Some(response)) = stream.message().await {
                    let is_repeat = std::mem::take(&mut is_first) && is_restart;
                    let _ = watching.send(());
                    mirror.apply(response);
                    let shown = mirror
                        .sessions()
                        .into_iter()
                        .filter_map(|s| Some((s.pane.clone()?.id, s.state().word())));
                    let shown: Vec<_> = shown.collect();
                    timeline.lock().unwrap().extend(
                        shown.iter().filter(|now| !is_repeat && !last.contains(*now)).cloned(),
                    );
                    last = shown;
                }
            });
        });
        ready.recv().unwrap();
    }

    /// Changes Claude's settings as its user would.
    pub fn claude_settings(&self, change: impl FnOnce(&mut Value)) {
        let mut settings =
            serde_json::from_str(&self.bed.read("home/.claude/settings.json")).unwrap();
        change(&mut settings);
        self.bed.write("home/.claude/settings.json", format!("{settings:#}"));
    }

    pub fn shell(&self) -> Agent<'_> {
        Agent { rig: self, pane: self.tmux.window("work", "project", "bash --norc") }
    }

    pub fn claude(&self, arguments: &str) -> Agent<'_> {
        let agent = self.shell();
        agent.start_claude(arguments);
        agent
    }

    pub fn codex(&self, arguments: &str) -> Agent<'_> {
        let agent = self.shell();
        agent.start_codex(arguments);
        agent
    }

    /// Lets whatever waits at this gate go on.
    pub fn open(&self, gate: &str) {
        self.bed.write(&format!("home/project/{gate}"), "");
    }

    /// Waits until the model or a command is held at this gate.
    #[track_caller]
    pub fn until_held(&self, gate: &str) {
        let marker = self.bed.path(&format!("home/project/{gate}.reached"));
        until(|| self.model.has_reached(gate) || marker.exists(), |held| *held);
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for pane in self.tmux.run(&["list-panes", "-a", "-F", "#{pane_id}"]).lines().skip(1) {
                eprintln!(
                    "--- {pane}: {}\n{}",
                    self.tmux.show(pane, "#{pane_title}"),
                    self.tmux.screen(pane)
                );
            }
            for session in
                self.bed.json(&["status", "--all"])["sessions"].as_array().into_iter().flatten()
            {
                eprintln!(
                    "--- {}",
                    self.bed.beacon(&["explain", session["id"].as_str().unwrap()]).out
                );
            }
        }
        // Codex's shared server leaves tmux's family, and notes its pids here.
        let notes = self
            .bed
            .path("home/.codex/app-server-daemon")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let notes = notes.filter_map(|note| {
            serde_json::from_slice::<Value>(&std::fs::read(note.path()).ok()?).ok()
        });
        let ours =
            |pid: &u32| process::variable(*pid, "HOME").as_ref() == Some(&self.bed.env["HOME"]);
        for pid in notes.filter_map(|note| Some(note["pid"].as_u64()? as u32)).filter(ours) {
            process::children(pid)
                .into_iter()
                .chain([pid])
                .for_each(|pid| signal(pid, Signal::KILL));
        }
    }
}

impl Agent<'_> {
    pub fn start_claude(&self, arguments: &str) {
        self.keys(&[&format!("clear; claude {arguments}"), "Enter"]);
        self.until_shown("for shortcuts");
    }

    pub fn start_codex(&self, arguments: &str) {
        super::codex_trust::trust_codex_hooks(self.rig.bed);
        self.keys(&[&format!("clear; codex {arguments}"), "Enter"]);
        let title = || {
            if self.rig.tmux.screen(&self.pane).contains("Trust all and continue") {
                let chosen = self.rig.tmux.screen(&self.pane).contains("› 2.");
                self.keys(&[if chosen { "Enter" } else { "Down" }]);
                std::thread::sleep(KEY_GUARD);
            }
            self.rig.tmux.show(&self.pane, "#{pane_title}")
        };
        until(title, |title| title.ends_with("project"));
    }

    pub fn keys(&self, keys: &[&str]) {
        self.rig.tmux.keys(&self.pane, keys);
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) {
        self.rig.tmux.until_shown(&self.pane, text);
    }

    /// Types it, and presses `key`.
    pub fn enter(&self, text: &str, key: &str) {
        let before = self.rig.tmux.screen(&self.pane).matches(text).count();
        self.rig.tmux.run(&["set-buffer", text, ";", "paste-buffer", "-p", "-t", &self.pane]);
        until(|| self.rig.tmux.screen(&self.pane), |screen| screen.matches(text).count() > before);
        self.keys(&[key]);
    }

    /// Sends a prompt that plays these steps. Its first word names the script.
    pub fn prompt(&self, text: &str, steps: impl Into<Vec<Step>>) {
        self.rig.model.script(text.split(' ').next().unwrap(), steps);
        self.enter(text, "Enter");
    }

    /// Presses a key in a dialog.
    #[track_caller]
    pub fn answer(&self, dialog: &str, key: &str) {
        self.until_shown(dialog);
        std::thread::sleep(KEY_GUARD);
        self.keys(&[key]);
    }

    pub fn session(&self) -> Value {
        self.rig
            .bed
            .sessions()
            .into_iter()
            .find(|session| session["pane"]["id"] == self.pane)
            .unwrap_or_default()
    }

    /// Waits for the last of `states`, then checks that the pane went through exactly these, and
    /// that exactly these alerts were sent, since the last check.
    #[track_caller]
    pub fn goes(&self, states: &str, alerts: &str) {
        let expected: Vec<_> = states.split_whitespace().collect();
        let ours = |(pane, _): &(String, String)| *pane == self.pane;
        let seen = || {
            let timeline = self.rig.timeline.lock().unwrap();
            let mut seen: Vec<_> = timeline
                .iter()
                .filter(|entry| ours(entry))
                .map(|(_, state)| state.clone())
                .collect();
            seen.dedup();
            seen
        };
        assert_eq!(until(seen, |seen| seen.len() >= expected.len()), expected);
        self.rig.timeline.lock().unwrap().retain(|entry| !ours(entry));
        let kinds = self.rig.bed.alert_kinds();
        assert_eq!(kinds[self.rig.alerts_seen.replace(kinds.len())..].join(" "), alerts);
    }

    #[track_caller]
    pub fn is_idle(&self) {
        self.reaches("idle");
    }

    /// It ends interrupted, with no alert. On a loaded machine the agent shows work for a moment first.
    #[track_caller]
    pub fn is_declined(&self) {
        self.reaches("interrupted");
        self.goes("", "");
    }

    /// Waits until the pane is in this state, and forgets how it got there.
    #[track_caller]
    pub fn reaches(&self, state: &str) {
        let ours = |(pane, _): &(String, String)| *pane == self.pane;
        let last = || self.rig.timeline.lock().unwrap().iter().rfind(|it| ours(it)).cloned();
        until(
            || (self.session()["state"].clone(), last()),
            |(listed, last)| listed == state && last.as_ref().is_some_and(|it| it.1 == state),
        );
        self.rig.timeline.lock().unwrap().retain(|entry| !ours(entry));
    }

    /// As [`Agent::reaches`], with its alerts forgotten too. It is for a gap of which the agent
    /// gives no sign, and that a loaded machine can stretch. The replays cover its usual length.
    #[track_caller]
    pub fn reaches_after_a_gap(&self, state: &str) {
        self.reaches(state);
        self.rig.alerts_seen.set(self.rig.bed.alert_kinds().len());
    }

    /// The agent's own program, below the pane's shell and any launcher.
    pub fn pid(&self) -> u32 {
        let root = self.rig.tmux.show(&self.pane, "#{pane_pid}").parse().unwrap();
        let is_program = |pid: &u32| {
            process::info(*pid)
                .and_then(|info| beacon_agents::recognise_process(&info))
                .is_some_and(|found| !found.is_launcher)
        };
        std::iter::successors(Some(root), |pid| process::children(*pid).first().copied())
            .find(is_program)
            .unwrap()
    }
}
