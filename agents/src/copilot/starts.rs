//! Copilot CLI's flags and variables, and the changes of mode and model that its log records.

use beacon_core::Omission;
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::Copilot;
use crate::kit::tail;
use crate::seam::{Flags, Past, Starts, Takes};

const ALLOW_ALL: &str = "--allow-all --allow-all-paths --allow-all-tools --allow-all-urls --yolo";

impl Starts for Copilot {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            (ALLOW_ALL, Takes::Nothing),
            (
                "--assisted-approval --autopilot --disable-builtin-mcps \
                --disable-client-telemetry --disallow-temp-dir --experimental --no-ask-user \
                --no-auto-update --no-color --no-custom-instructions --no-experimental \
                --no-mouse --no-remote --no-remote-export --plain-diff --plan --screen-reader",
                Takes::Nothing,
            ),
            (
                "--agent --context --disable-mcp-server --effort --enable-mcp-server --log-level \
                --max-ai-credits --max-autopilot-continues --mode --model --reasoning-effort",
                Takes::Word,
            ),
            ("--allow-url --deny-url --secret-env-vars", Takes::Words),
            ("--add-dir --log-dir --plugin-dir", Takes::Path),
            ("--allow-tool --available-tools --deny-tool --excluded-tools", Takes::Rules),
            ("--banner --continue --silent -s", Takes::Once(0)),
            (
                "--attachment --interactive --name --output-format --prompt --resume \
                --session-id -C -i -n -p -r",
                Takes::Once(1),
            ),
        ]
    }

    fn variables(&self) -> &'static [&'static str] {
        &["COPILOT_*", "GH_HOST", "GH_TOKEN", "GITHUB_TOKEN"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        let mut last = Change::default();
        let markers =
            ["session.mode_changed", "session.model_change", "session.permissions_changed"];
        tail::scan(past.log, &markers, |Line { r#type: kind, agent_id, data }| {
            match kind.or_empty() {
                _ if agent_id.get().is_some() || data.source.or_empty() == "startup" => {}
                "session.mode_changed" => last.new_mode = data.new_mode,
                "session.model_change" => last.new_model = data.new_model,
                "session.permissions_changed" => {
                    last.allow_all_permissions = data.allow_all_permissions;
                }
                _ => {}
            }
        });
        if last.allow_all_permissions.0 == Some(false) {
            flags.remove(ALLOW_ALL);
        }
        if let Some(mode) = last.new_mode.get() {
            flags.set("--mode --autopilot --plan", mode)?;
        }
        last.new_model.get().map_or(Ok(()), |model| flags.set("--model", model))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    agent_id: Text,
    data: Change,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Change {
    source: Text,
    new_mode: Text,
    new_model: Text,
    allow_all_permissions: Lenient<bool>,
}
