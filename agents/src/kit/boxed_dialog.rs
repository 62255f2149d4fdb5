//! Dialogs that are drawn in a box at the bottom of the screen.

use std::path::Path;

use beacon_core::{Body, Format};

use super::dialog::{self, Choice, squeezed};
use crate::seam::Approval;

/// How many lines of a footer may stand below the box.
const MAX_LINES_BELOW: usize = 2;

pub struct BoxedDialog {
    /// The lines above the choices, without the box's sides.
    above: Vec<String>,
    pub choices: Vec<Choice>,
}

impl BoxedDialog {
    /// `None` unless the screen ends with a box that has a cursor on one of several choices.
    pub(crate) fn at_bottom(screen: &str) -> Option<BoxedDialog> {
        let lines = Vec::from_iter(dialog::lines(screen).into_iter().map(str::trim));
        let bottom = lines.iter().rposition(|line| line.starts_with('╰'))?;
        let top = lines[..bottom].iter().rposition(|line| !line.starts_with('│'))?;
        let is_whole = lines[top].starts_with('╭') && lines.len() - bottom - 1 <= MAX_LINES_BELOW;
        let inside = lines[top + 1..bottom].iter().map(|line| without_sides(line));
        let inside =
            Vec::from_iter(inside.map(|line| {
                line.strip_prefix('●').map_or(line.to_owned(), |rest| format!("❯{rest}"))
            }));
        let has_cursor =
            inside.iter().any(|line| line.starts_with('❯') && dialog::choice(line).is_some());
        let inside = Vec::from_iter(inside.iter().map(String::as_str));
        let (above, choices) = dialog::split_choices(&inside)?;
        let above = above.iter().filter(|line| !line.is_empty() && !dialog::is_rule(line));
        let above = above.map(|line| (*line).to_owned()).collect();
        (is_whole && has_cursor && choices.len() > 1).then_some(BoxedDialog { above, choices })
    }

    pub fn heading(&self) -> &str {
        self.above.first().map_or("", String::as_str)
    }

    pub fn text(&self) -> String {
        let lines = self.above.iter().filter(|line| !line.starts_with(['╭', '╰']));
        let choices =
            self.choices.iter().map(|choice| format!("{}. {}", choice.number, choice.label));
        Vec::from_iter(lines.map(|line| without_sides(line).to_owned()).chain(choices)).join("\n")
    }

    /// `None` unless it asks about this very request. `once` is the choice that grants nothing
    /// more, and `question` starts the line that every such dialog has.
    pub fn approval(&self, request: &Body, once: &str, questions: &[&str]) -> Option<Approval> {
        let rest = match request.format {
            Format::Command => self.below_command(request.subject())?,
            Format::Diff => self.shows_edit(request.subject()).then_some(&[][..])?,
            Format::Text => return None,
        };
        let is_question = |line: &&String| questions.iter().any(|start| line.starts_with(start));
        let mut unshown_terms =
            Vec::from_iter(rest.iter().filter(|line| !is_question(line)).cloned());
        unshown_terms.retain(|term| !request.terms().any(|shown| shown == term));
        let number = |choice: &Choice| choice.number.to_string();
        self.above.iter().any(|line| is_question(&line)).then(|| Approval {
            approve: self.choices.first().filter(|choice| choice.label == once).map(number),
            deny: self
                .choices
                .last()
                .filter(|choice| choice.label.starts_with("No"))
                .map(|_| "Escape".to_owned()),
            unshown_terms,
        })
    }

    /// The lines below an inner box that holds this command and no more.
    fn below_command(&self, command: &str) -> Option<&[String]> {
        let top = self.above.iter().position(|line| line.starts_with('╭'))?;
        let bottom = self.above.iter().rposition(|line| line.starts_with('╰'))?;
        let inside = self.above.get(top + 1..bottom)?.iter();
        let shown: String = inside.map(|line| squeezed(without_sides(line))).collect();
        (shown == squeezed(command)).then(|| &self.above[bottom + 1..])
    }

    fn shows_edit(&self, diff: &str) -> bool {
        let file = Path::new(diff.lines().next().unwrap_or_default().trim());
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let shown = self.above.concat();
        !name.is_empty()
            && squeezed(&shown).contains(&squeezed(&name))
            && dialog::shows_changes(&shown, diff)
    }
}

fn without_sides(line: &str) -> &str {
    let inside = line.strip_prefix('│').and_then(|rest| rest.strip_suffix('│'));
    inside.unwrap_or(line).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn approval(inside: &str, format: Format, request: &str) -> Option<Approval> {
        let choices = "\n● 1. Once\n  2. Always\n  3. No (esc)";
        let lines = inside.lines().chain(choices.lines()).map(|line| format!("│ {line} │\n"));
        let screen = format!("earlier\n╭──╮\n{}╰──╯\n\n", String::from_iter(lines));
        let request = Body::new(format, &[], request, true);
        BoxedDialog::at_bottom(&screen)?.approval(&request, "Once", &["Allow"])
    }

    #[test]
    fn a_command_matches_only_whole_and_other_lines_are_terms() {
        let inside = "Shell\n╭─╮\n│ rm a │\n│ rm b │\n╰─╯\nWith the network\nAllow it?";
        let found = approval(inside, Format::Command, "rm a\nrm b").unwrap();
        assert_eq!((found.approve.unwrap(), found.deny.unwrap()), ("1".into(), "Escape".into()));
        assert_eq!(found.unshown_terms, ["With the network"]);
        assert_eq!(approval(inside, Format::Command, "rm a"), None);
    }

    #[test]
    fn an_edit_matches_by_its_file_and_lines() {
        let edit = |diff| approval("Write a.txt\n1 hello\nAllow?", Format::Diff, diff).is_some();
        assert!(edit(" d/a.txt\n@@ -0,0 +1 @@\n+hello\n"));
        assert!(!edit(" d/b.txt\n+hello\n") && !edit(" d/a.txt\n+goodbye\n"));
    }

    #[test]
    fn a_box_that_has_scrolled_up_or_has_no_cursor_is_no_dialog() {
        for screen in
            ["╭─╮\n│ ● 1. A │\n│ 2. B │\n╰─╯\n───\n> \n───", "╭─╮\n│ 1. A │\n│ 2. B │\n╰─╯"]
        {
            assert!(BoxedDialog::at_bottom(screen).is_none(), "{screen}");
        }
    }
}
