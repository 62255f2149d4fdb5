//! Pi's flags and variables. A session goes back to its last model by itself, unless a flag names one.

use beacon_core::Omission;
use beacon_system::json::Text;
use serde::Deserialize;

use super::Pi;
use crate::kit::tail;
use crate::seam::{Flags, Past, Starts, Takes};

impl Starts for Pi {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            (
                "--approve --no-approve --no-builtin-tools --no-context-files --no-extensions \
                --no-mcp --no-prompt-templates --no-skills --no-themes --no-tools --offline \
                --verbose -a -na -nbt -nc -ne -np -ns -nt",
                Takes::Nothing,
            ),
            (
                "--exclude-tools --model --models --provider --thinking --tools --tui-mode \
                --use-theme -t -xt",
                Takes::Word,
            ),
            (
                "--agent-dir --append-system-prompt --extension --prompt-template --session-dir \
                --skill --theme -e",
                Takes::Path,
            ),
            ("--continue --print --resume -c -p -r", Takes::Once(0)),
            ("--fork --mode --name --session --session-id -n", Takes::Once(1)),
        ]
    }

    /// It offers each provider whose key it finds.
    fn variables(&self) -> &'static [&'static str] {
        &["ANTHROPIC_*", "OPENAI_*", "PI_*", "*_API_KEY"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        let mut model = None;
        let mut thinking = None;
        tail::scan(past.log, &["model_change", "thinking_level_change"], |line: Line| {
            match line.r#type.or_empty() {
                "model_change" => model = line.provider.truncated().zip(line.model_id.truncated()),
                "thinking_level_change" => thinking = line.thinking_level.truncated(),
                _ => {}
            }
        });
        // Without the flag, it would fall back to another provider if it could not reach this one.
        if let Some((provider, model)) = model {
            flags.set("--provider", &provider)?;
            flags.set("--model", &model)?;
        }
        let thinking = thinking.filter(|_| flags.has("--thinking"));
        thinking.map_or(Ok(()), |level| flags.set("--thinking", &level))
    }

    fn arguments_variable(&self) -> Option<&'static str> {
        Some("BEACON_AGENT_ARGUMENTS")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    provider: Text,
    model_id: Text,
    thinking_level: Text,
}
