//! Gemini CLI's flags and variables. Only its screen tells its mode, and whether a model was chosen.

use beacon_core::{Footer, Omission};

use super::Gemini;
use crate::kit::composer;
use crate::seam::{Flags, Past, Prompts, Starts, Takes};

/// Each with how the line above the box begins in it.
const MODES: [(&str, &str); 4] = [
    ("plan", "plan "),
    ("default", "Shift+Tab to accept edits"),
    ("auto_edit", "auto-accept edits"),
    ("yolo", "YOLO"),
];

impl Starts for Gemini {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            ("--debug --sandbox --screen-reader --skip-trust --yolo -d -s -y", Takes::Nothing),
            ("--allowed-mcp-server-names --approval-mode --extensions --model -e -m", Takes::Word),
            ("--admin-policy --include-directories --policy", Takes::Path),
            ("--allowed-tools", Takes::Rule),
            (
                "--output-format --prompt --prompt-interactive --resume --session-file \
                --session-id --worktree -i -o -p -r -w",
                Takes::Once(1),
            ),
        ]
    }

    fn variables(&self) -> &'static [&'static str] {
        &["GEMINI_*", "SEATBELT_*"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        if let Some(mode) = &past.footer.mode {
            flags.set("--approval-mode --yolo -y", mode)?;
        }
        match past.footer.model.as_deref() {
            Some("auto") if !flags.has("--model -m") => Ok(()),
            Some(model) => flags.set("--model -m", model),
            None => Ok(()),
        }
    }

    fn footer_reader(&self) -> Option<fn(&str) -> Option<Footer>> {
        Some(footer)
    }
}

fn footer(screen: &str) -> Option<Footer> {
    Gemini.composer(screen)?;
    let rows = composer::rows(screen);
    let (inside, below) = composer::last_box(&rows, super::prompts::is_edge)?;
    let above = rows.iter().rev().nth(below.len() + inside.len() + 2)?.text.trim_start();
    let (mode, _) = MODES.iter().find(|(_, start)| above.starts_with(start))?;
    // The footer's columns have wide gaps, and a folder may be named like a model.
    let columns = below.last().into_iter().flat_map(|row| row.text.trim().split("  ").skip(1));
    let words = columns.filter_map(|column| column.split_whitespace().next());
    let is_model = |word: &&str| *word == "Auto" || word.starts_with("gemini-");
    let model = words.filter(is_model).last().filter(|model| !model.ends_with('…'));
    Some(Footer { mode: Some((*mode).to_owned()), model: model.map(str::to_lowercase) })
}
