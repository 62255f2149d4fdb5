//! How to set up and drive the real Gemini CLI, Copilot CLI, OpenCode and Pi.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::model::{Model, Step, call};
use super::rig::{Agent, KEY_GUARD, Rig, run_with};
use crate::bed::{Bed, tool, until};

/// Long enough for two keys to be read apart. Copilot has forgotten the first after 600 ms.
const BETWEEN_ESCAPES: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gemini,
    Copilot,
    OpenCode,
    Pi,
}

/// Declares a test that gets a rig with this agent set up.
macro_rules! with {
    ($kind:ident, fn $name:ident($rig:ident) $body:block) => {
        #[test]
        #[ignore = "needs the real agents, which tests/run installs"]
        fn $name() {
            $crate::real::kinds::run(&[$crate::real::kinds::Kind::$kind], |$rig| $body);
        }
    };
}
pub(crate) use with;

pub fn run(kinds: &[Kind], test: impl FnOnce(&Rig)) {
    run_in(Bed::new, kinds, test);
}

pub fn run_in(make_bed: impl FnOnce() -> Bed, kinds: &[Kind], test: impl FnOnce(&Rig)) {
    run_with(make_bed, |bed, model| kinds.iter().for_each(|kind| kind.prepare(bed, model)), test);
}

/// A file among the agents that came after the first two.
pub fn installed(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("BEACON_TEST_MORE_AGENTS").expect("run these tests with tests/run"),
    )
    .join(path)
}

/// Some of them need a newer one than the system's.
pub fn use_new_node(bed: &Bed) {
    std::fs::remove_file(bed.path("bin/node")).unwrap();
    bed.link("node", tool("bin/node").as_ref());
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Gemini, Kind::Copilot, Kind::OpenCode, Kind::Pi];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn named(name: &str) -> Kind {
        Kind::ALL.into_iter().find(|kind| kind.name() == name).unwrap()
    }

    fn prepare(self, bed: &mut Bed, model: &Model) {
        bed.link(&self.name(), &installed("node_modules/.bin").join(self.name()));
        use_new_node(bed);
        std::fs::create_dir_all(bed.path("home/project")).unwrap();
        let project = bed.text("home/project");
        let url = format!("{}/v1", model.url);
        let (variables, files): (Vec<(_, &str)>, Vec<(_, Value)>) = match self {
            Kind::Gemini => (
                vec![
                    ("GEMINI_API_KEY", "dummy"),
                    ("GOOGLE_GEMINI_BASE_URL", &model.url),
                    ("GEMINI_MODEL", "gemini-3.8-flash"),
                ],
                vec![
                    (".gemini/trustedFolders.json", json!({&project: "TRUST_FOLDER"})),
                    (
                        ".gemini/settings.json",
                        json!({
                            "security": {"auth": {"selectedType": "gemini-api-key"}},
                            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                            "privacy": {"usageStatisticsEnabled": false},
                        }),
                    ),
                ],
            ),
            Kind::Copilot => (
                vec![
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_PROVIDER_BASE_URL", &url),
                    ("COPILOT_PROVIDER_API_KEY", "dummy"),
                    ("COPILOT_MODEL", "gpt-4.1"),
                ],
                vec![(".copilot/config.json", json!({"trustedFolders": [project]}))],
            ),
            Kind::OpenCode => (
                vec![("OPENCODE_DISABLE_MODELS_FETCH", "1")],
                vec![(
                    ".config/opencode/opencode.json",
                    json!({
                        "model": "mock/mock", "enabled_providers": ["mock"], "autoupdate": false,
                        "permission": {"edit": "ask", "bash": {"*": "allow", "asking *": "ask"}},
                        "provider": {"mock": {
                            "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url, "apiKey": "dummy"},
                            "models": {"mock": {"tool_call": true, "limit": {"context": 200000, "output": 8000}}},
                        }},
                    }),
                )],
            ),
            Kind::Pi => {
                let examples =
                    installed("node_modules/@earendil-works/pi-coding-agent/examples/extensions");
                let extensions =
                    ["permission-gate.ts", "question.ts"].map(|name| examples.join(name));
                let provider = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]});
                (
                    vec![("PI_OFFLINE", "1")],
                    vec![
                        (
                            ".pi/agent/settings.json",
                            json!({"defaultProvider": "mock", "defaultModel": "mock", "extensions": extensions}),
                        ),
                        (".pi/agent/models.json", json!({"providers": {"mock": provider}})),
                    ],
                )
            }
        };
        bed.env.extend(variables.into_iter().map(|(name, value)| (name, value.to_owned())));
        bed.env.insert("COPILOT_PKG_CACHE_HOME", installed("copilot").display().to_string());
        for (path, value) in files {
            bed.write(&format!("home/{path}"), format!("{value:#}\n"));
        }
    }

    /// A call of a command that needs the person's approval, and then waits at this gate.
    pub fn asking(self, gate: &str) -> Step {
        let suffix = if self == Kind::Pi { "; rm -rf nothing" } else { "" };
        self.shell(&format!("asking {gate}{suffix}"))
    }

    pub fn shell(self, command: &str) -> Step {
        let name = if self == Kind::Gemini { "run_shell_command" } else { "bash" };
        call(name, json!({"command": command, "description": "A command"}))
    }

    /// What its dialog for a command shows.
    pub fn dialog(self) -> &'static str {
        match self {
            Kind::Gemini | Kind::OpenCode => "Allow once",
            Kind::Copilot => "1. Yes",
            Kind::Pi => "Allow?",
        }
    }

    /// What it shows once it has started.
    pub fn prompt(self) -> &'static str {
        match self {
            Kind::Gemini => "Type your message",
            Kind::Copilot => "? help",
            Kind::OpenCode => "ctrl+p",
            Kind::Pi => "0.0%/",
        }
    }

    pub fn headless(self, prompt: &str) -> String {
        format!("{} {} '{prompt}'", self.name(), if self == Kind::OpenCode { "run" } else { "-p" })
    }
}

/// For any of the six, a call that needs the person's approval and then waits at this gate.
pub fn asking(agent: &str, gate: &str) -> Step {
    match agent {
        "claude" => super::claude::bash(&format!("asking {gate}")),
        "codex" => super::codex::escalated(&format!("asking {gate}")),
        _ => Kind::named(agent).asking(gate),
    }
}

impl Rig<'_> {
    /// Starts it in a new pane, and waits until Beacon lists it.
    pub fn start(&self, kind: Kind, arguments: &str) -> Agent<'_> {
        let agent = self.shell();
        agent.start(kind, arguments);
        agent.is_idle();
        agent
    }
}

impl Agent<'_> {
    pub fn start(&self, kind: Kind, arguments: &str) {
        self.keys(&[&format!("clear; {} {arguments}", kind.name()), "Enter"]);
        self.until_shown(kind.prompt());
    }

    /// As `prompt`, for an agent that loses an Enter which comes straight after text, with no sign.
    pub fn ask_for(&self, text: &str, steps: impl Into<Vec<Step>>) {
        self.rig.model.script(text.split(' ').next().unwrap(), steps);
        self.command(text);
    }

    pub fn command(&self, text: &str) {
        let count = || self.rig.tmux.screen(&self.pane).matches(text).count();
        let before = count();
        self.keys(&["-l", text]);
        until(count, |now| *now > before);
        std::thread::sleep(KEY_GUARD);
        self.keys(&["Enter"]);
    }

    /// Copilot and OpenCode take two presses, and forget the first if a busy machine delays the second.
    pub fn interrupt(&self, kind: Kind) {
        if !matches!(kind, Kind::Copilot | Kind::OpenCode) {
            return self.keys(&["Escape"]);
        }
        let press = || {
            self.keys(&["Escape"]);
            std::thread::sleep(BETWEEN_ESCAPES);
            self.session()
        };
        until(press, |session| session["state"] == "interrupted");
    }

    /// Its first request, once that is open.
    #[track_caller]
    pub fn request(&self) -> Value {
        until(|| self.session()["requests"][0].clone(), Value::is_object)
    }
}
