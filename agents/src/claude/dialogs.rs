//! Claude Code's dialogs. A key answers one for which no hook waits, such as a subagent's.

use std::path::Path;

use beacon_core::{Body, Format, Request};
use serde_json::Value;

use super::Claude;
use crate::kit::dialog::{self, Choice, squeezed};
use crate::seam::{Approval, Dialogs};

impl Dialogs for Claude {
    fn shows_prompt(&self, screen: &str) -> bool {
        let is_prompt = |pair: &[&str]| pair[0].starts_with('─') && pair[1].starts_with('❯');
        dialog::lines(screen).windows(2).any(is_prompt)
    }

    fn startup_dialog(&self, screen: &str) -> Option<String> {
        dialog::any(screen).filter(|_| !self.shows_prompt(screen))
    }

    fn answers_by_key(&self, _request: &Request) -> bool {
        true
    }

    /// The dialog is a rule, a heading, the subject between dashed rules, and the choices.
    fn approval(&self, screen: &str, request: &Body) -> Option<Approval> {
        let lines = dialog::lines(screen);
        let (above, choices) = dialog::split_choices(&lines)?;
        let top = above.iter().rposition(|line| line.starts_with('─'))?;
        let parts = Vec::from_iter(above[top + 1..].split(|line| line.starts_with('╌')));
        let [heading, subject, _question] = parts[..] else { return None };
        let is_command = heading.first()?.trim_start().starts_with("Bash command");
        let without_gutter = |line: &&str| squeezed(line.strip_prefix(" │").unwrap_or(line));
        let subject: String = subject.iter().map(without_gutter).collect();
        let is_same = match request.format {
            Format::Command => is_command && subject == squeezed(request.subject()),
            Format::Diff => !is_command && shows_edit(heading, &subject, request.subject()),
            Format::Text => !is_command && shows_input(&subject, request.subject()),
        };
        let number = |choice: &Choice| choice.number.to_string();
        (is_same && !self.shows_prompt(screen)).then(|| Approval {
            approve: choices.first().filter(|choice| choice.label == "Yes").map(number),
            deny: choices.last().filter(|choice| choice.label.starts_with("No")).map(number),
            unshown_terms: Vec::new(),
        })
    }
}

fn shows_edit(heading: &[&str], subject: &str, diff: &str) -> bool {
    let first = diff.lines().next().unwrap_or_default().trim();
    let file = Path::new(first.strip_suffix(super::hooks::EVERY_OCCURRENCE).unwrap_or(first));
    let named = heading.iter().skip(1).map(|line| line.trim()).collect::<String>();
    // A file outside the folder is named from there, as `../file`.
    let is_file = !named.is_empty() && file.ends_with(named.trim_start_matches("../"));
    is_file && dialog::shows_changes(subject, diff)
}

/// Whether the dialog has every text in a tool's input.
fn shows_input(subject: &str, json: &str) -> bool {
    let Ok(Value::Object(input)) = serde_json::from_str(json) else { return false };
    let texts = Vec::from_iter(input.values().filter_map(Value::as_str));
    !texts.is_empty() && texts.iter().all(|text| subject.contains(&squeezed(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(heading: &str, subject: &str, format: Format, request: &str) -> Option<Approval> {
        let screen = format!(
            "───\n {heading}\n\n╌╌╌\n{subject}\n╌╌╌\n\n Do you want to proceed?\n ❯ 1. Yes\n   \
             2. Yes, and don't ask again\n   3. No\n\n tab to amend · esc to cancel"
        );
        Claude.approval(&screen, &Body::new(format, &[], request, true))
    }

    #[test]
    fn a_command_matches_only_whole() {
        let read = |command| read("Bash command", " │ rm a\n │ rm b", Format::Command, command);
        let found = read("rm a\nrm b").unwrap();
        assert_eq!((found.approve.unwrap(), found.deny.unwrap()), ("1".into(), "3".into()));
        assert_eq!(read("rm a"), None);
    }

    #[test]
    fn an_edit_matches_by_its_file_and_lines_and_another_tool_by_its_input() {
        let shown = " 1  one\n 2 -two three\n 2 +zwei three";
        let edit = |diff| read("Edit file\n d/a.txt", shown, Format::Diff, diff).is_some();
        assert!(edit(" d/a.txt\n-two\n+zwei\n"));
        assert!(!edit(" d/b.txt\n-two\n+zwei\n"));
        assert!(!edit(" d/a.txt\n-two\n+deux\n"));
        let tool = |input| read("Read file", " Read(/etc/a)", Format::Text, input).is_some();
        assert!(tool(r#"{"file_path": "/etc/a"}"#));
        assert!(!tool(r#"{"file_path": "/etc/b"}"#));
    }

    #[test]
    fn a_draft_at_the_prompt_is_no_dialog() {
        assert_eq!(Claude.startup_dialog("───\n❯ 1. press enter\n  2. wait\n───\n  hints"), None);
    }
}
