//! Claude Code's flags and variables, and its last mode and model.

use beacon_core::{Footer, Omission};
use beacon_system::json::{Lenient, Raw, Text};
use serde::Deserialize;

use super::Claude;
use crate::kit::log::text_of;
use crate::kit::{composer, tail};
use crate::seam::{Flags, Past, Starts, Takes};

const BYPASS: &str = "bypassPermissions";
/// From the strictest, each with what the footer says in it.
const MODES: [(&str, &str); 7] = [
    ("plan", "plan mode on"),
    ("dontAsk", "don't ask on"),
    ("default", "manual mode on"),
    ("acceptEdits", "accept edits on"),
    ("auto", "auto mode on"),
    (BYPASS, "bypass permissions on"),
    ("default", "? for shortcuts"),
];

impl Starts for Claude {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            (
                "--allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome \
                --dangerously-skip-permissions --disable-slash-commands --ide --no-chrome \
                --restricted --safe-mode --strict-mcp-config --verbose",
                Takes::Nothing,
            ),
            (
                "--agent --autocompact --effort --fallback-model --model --permission-mode \
                --setting-sources --teammate-mode",
                Takes::Word,
            ),
            ("--betas", Takes::Words),
            (
                "--agents --append-system-prompt-file --plugin-dir --settings --system-prompt-file",
                Takes::Path,
            ),
            ("--add-dir --mcp-config", Takes::Paths),
            (
                "--allowed-tools --allowedTools --disallowed-tools --disallowedTools --tools",
                Takes::Rules,
            ),
            ("--continue --fork-session --print --tmux -c -p", Takes::Once(0)),
            (
                "--debug --debug-file --from-pr --input-format --name --output-format --resume \
                --session-id --worktree -d -n -r -w",
                Takes::Once(1),
            ),
            ("agents attach", Takes::Elsewhere),
        ]
    }

    fn variables(&self) -> &'static [&'static str] {
        &["ANTHROPIC_*", "CLAUDE_*", "CLOUD_ML_*", "VERTEX_*"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        let mut last = Last::default();
        let markers = [r#""permissionMode""#, r#""assistant""#, MODEL_COMMAND];
        tail::scan(past.log, &markers, |line| last.read(line));
        // Either may lag behind the other.
        let modes = last.mode.iter().chain(&past.footer.mode);
        let mode = modes.min_by_key(|mode| MODES.iter().position(|(name, _)| name == mode));
        if let Some(mode) = mode {
            if mode != BYPASS && flags.remove("--dangerously-skip-permissions") {
                flags.add_switch("--allow-dangerously-skip-permissions");
            }
            flags.set("--permission-mode", mode)?;
        }
        // With no flag, it goes back to the model of its last answer by itself.
        let has_left = |model: &str| flags.value("--model").is_some_and(|own| !names(own, model));
        match last.model {
            Some(Model::Chosen(model)) => flags.set("--model", &model),
            Some(Model::Answered(model)) if has_left(&model) => flags.set("--model", &model),
            _ => Ok(()),
        }
    }

    fn footer_reader(&self) -> Option<fn(&str) -> Option<Footer>> {
        Some(footer)
    }
}

pub(super) fn footer(screen: &str) -> Option<Footer> {
    let rows = composer::rows(screen);
    composer::between_rules(&rows, '❯')?;
    let (_, below) = composer::last_box(&rows, composer::is_rule)?;
    let is_shown = |words: &str| below.iter().any(|row| row.text.contains(words));
    let (mode, _) = MODES.iter().find(|(_, words)| is_shown(words))?;
    Some(Footer { mode: Some((*mode).to_owned()), model: None })
}

/// Whether a value of `--model`, which may be an alias or a gateway's own name, can mean a model.
fn names(value: &str, model: &str) -> bool {
    let stem = value.split('[').next().unwrap_or_default();
    let is_several = ["best", "default", "opusplan"].contains(&stem);
    is_several || model.contains(stem) || stem.contains(model) || !model.starts_with("claude-")
}

const MODEL_COMMAND: &str = "<command-name>/model</command-name>";

#[derive(Default)]
struct Last {
    mode: Option<String>,
    model: Option<Model>,
}

enum Model {
    /// With `/model`, since the last answer.
    Chosen(String),
    Answered(String),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    permission_mode: Text,
    is_sidechain: Lenient<bool>,
    message: Lenient<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Text,
    content: Raw,
}

impl Last {
    fn read(&mut self, line: Line) {
        if line.is_sidechain.0 == Some(true) {
            return;
        }
        self.mode = line.permission_mode.truncated().or(self.mode.take());
        let Some(message) = line.message.0 else { return };
        let model = match line.r#type.or_empty() {
            "user" => chosen_model(&text_of(&message.content)).map(Model::Chosen),
            _ => message.model.truncated().filter(|it| it != "<synthetic>").map(Model::Answered),
        };
        self.model = model.or(self.model.take());
    }
}

fn chosen_model(text: &str) -> Option<String> {
    let (_, rest) = text.strip_prefix(MODEL_COMMAND)?.split_once("<command-args>")?;
    let model = rest.split('<').next()?.trim();
    (!model.is_empty()).then(|| model.to_owned())
}
