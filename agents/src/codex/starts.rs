//! Codex's flags and variables, and its last permissions and model.
//!
//! A resumed thread takes up its last settings by itself, but a flag would win over those.

use beacon_core::{Flag, Omission};
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::Codex;
use crate::kit::tail;
use crate::seam::{Flags, Past, Starts, Takes};

const PERMISSION_FLAGS: &str = "--approve-for-me --ask-for-approval \
    --dangerously-bypass-approvals-and-sandbox --full-auto --sandbox --yolo -a -s";
const PERMISSION_KEYS: [&str; 4] =
    ["approval_policy", "approvals_reviewer", "default_permissions", "sandbox_mode"];
/// The settings whose values are names.
const PUBLIC_KEYS: [&str; 12] = [
    "approval_policy",
    "approvals_reviewer",
    "default_permissions",
    "model",
    "model_provider",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "profile",
    "sandbox_mode",
    "service_tier",
    "web_search",
];

impl Starts for Codex {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            (
                "--approve-for-me --dangerously-bypass-approvals-and-sandbox \
                --dangerously-bypass-hook-trust --full-auto --no-alt-screen --no-daemon --oss \
                --search --strict-config --yolo",
                Takes::Nothing,
            ),
            (
                "--ask-for-approval --disable --enable --local-provider --model --profile \
                --sandbox -a -m -p -s",
                Takes::Word,
            ),
            ("--add-dir", Takes::Path),
            ("--config -c", Takes::Setting(&PUBLIC_KEYS)),
            (
                "--all --include-non-interactive --json --last --skip-git-repo-check --worktree",
                Takes::Once(0),
            ),
            ("--cd --color --image --output-last-message -C -i -o", Takes::Once(1)),
        ]
    }

    /// Its settings may name any variable as a provider's key.
    fn variables(&self) -> &'static [&'static str] {
        &["CODEX_*", "OPENAI_*", "*_API_KEY"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        let mut last: Option<Settings> = None;
        let mut has_changed = false;
        tail::scan(past.log, &[r#""thread_settings_applied""#, r#""turn_context""#], |line| {
            let Some(settings) = settings_of(line) else { return };
            has_changed |= last.as_ref().is_some_and(|last| last.rights() != settings.rights());
            last = Some(settings);
        });
        let Some(last) = last else { return Ok(()) };
        if let Some(model) = last.model.get()
            && (flags.remove("--model -m") | remove_settings(flags, &["model"]))
        {
            flags.set("--model", model)?;
        }
        if has_changed {
            flags.remove(PERMISSION_FLAGS);
            remove_settings(flags, &PERMISSION_KEYS);
            let (sandbox, approvals, is_reviewed) = last.rights();
            if is_reviewed {
                flags.add_switch("--approve-for-me");
            } else {
                let unnamed = Omission::Mode("its permissions".to_owned());
                flags.set("--sandbox", sandbox.ok_or(unnamed)?)?;
                flags.set("--ask-for-approval", approvals)?;
            }
        }
        Ok(())
    }
}

/// Gives whether there was one.
fn remove_settings(flags: &mut Flags, keys: &[&str]) -> bool {
    let is_it = |flag: &mut Flag| {
        let key = flag.values.first().and_then(|setting| setting.split_once('='));
        key.is_some_and(|(key, _)| keys.contains(&key))
    };
    flags.0.extract_if(.., is_it).count() > 0
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: Text,
    payload: Settings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: Text,
    approval_policy: Text,
    approvals_reviewer: Text,
    sandbox_policy: Kind,
    permission_profile: Kind,
    active_permission_profile: Lenient<Kind>,
    thread_settings: Lenient<Box<Settings>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Kind {
    #[serde(alias = "id")]
    r#type: Text,
}

fn settings_of(line: Line) -> Option<Settings> {
    match line.r#type.or_empty() {
        "turn_context" => Some(line.payload),
        "event_msg" => line.payload.thread_settings.0.map(|settings| *settings),
        _ => None,
    }
    // A line that names no sandbox in any known way says nothing of rights.
    .filter(|settings| {
        settings.rights().0.is_some() || settings.active_permission_profile.0.is_some()
    })
}

impl Settings {
    /// The value of `--sandbox` if any gives its profile, that of `--ask-for-approval`, and whether
    /// a reviewer answers.
    fn rights(&self) -> (Option<&str>, &str, bool) {
        let profile = self.active_permission_profile.0.as_ref().and_then(|it| it.r#type.get());
        let sandbox = match profile {
            _ if self.permission_profile.r#type.or_empty() == "disabled" => {
                Some("danger-full-access")
            }
            Some(":read-only") => Some("read-only"),
            Some(":workspace") => Some("workspace-write"),
            Some(_) => None,
            None => self.sandbox_policy.r#type.get(),
        };
        let is_reviewed = self.approvals_reviewer.or_empty() == "auto_review";
        (sandbox, self.approval_policy.or_empty(), is_reviewed)
    }
}
