//! Codex's dialogs. Its keys can be changed, and its hook omits the permissions that a command adds.

use beacon_core::{Body, Format, Request};

use super::Codex;
use crate::kit::dialog::{self, Choice, squeezed};
use crate::seam::{Approval, Dialogs, Menu};

const HEADING: &str = "Would you like to run the following command?";
const APPROVE_ONCE: &str = "Yes, proceed";
const USUAL_TERM: &str = "Environment: local";

impl Dialogs for Codex {
    /// It draws its prompt before its dialogs, but with a footer of one part.
    fn shows_prompt(&self, screen: &str) -> bool {
        let lines = dialog::lines(screen);
        let Some(prompt) = lines.iter().rposition(|line| line.starts_with('›')) else {
            return false;
        };
        lines[prompt + 1..].iter().any(|line| line.contains(" · ")) && !dialog::names_a_key(&lines)
    }

    fn startup_dialog(&self, screen: &str) -> Option<String> {
        dialog::any(screen).filter(|_| !self.shows_prompt(screen))
    }

    fn menu(&self) -> Option<Menu> {
        Some(Menu {
            plan_heading: "Implement this plan?",
            approve_plan: "Yes, implement this plan",
            refuse_plan: "No, stay in Plan mode",
            feedback_is_prompt: true,
            own_words: ("None of the above", Some("Tab")),
            tick: None,
            review: None,
        })
    }

    fn answers_by_key(&self, request: &Request) -> bool {
        request.ask.body.as_ref().is_some_and(|body| body.format == Format::Command)
    }

    fn approval(&self, screen: &str, request: &Body) -> Option<Approval> {
        let lines = dialog::lines(screen);
        let (above, choices) = dialog::split_choices(&lines)?;
        let rest_is = |from: usize, text: &str| squeezed(&above[from..].concat()) == squeezed(text);
        let command = format!("${}", request.subject());
        let start = (0..above.len())
            .find(|at| above[*at].trim_start().starts_with("$ ") && rest_is(*at, &command))?;
        let heading = (0..start).rfind(|at| {
            !above[*at].is_empty()
                && squeezed(&above[*at..start].concat()).starts_with(&squeezed(HEADING))
        })?;
        let heading_end = (heading..start).find(|at| above[*at].ends_with('?'))?;
        let between = &above[heading_end + 1..start];
        // The match began inside a longer command.
        if between.iter().any(|line| line.trim_start().starts_with("$ ")) {
            return None;
        }
        let shown = Vec::from_iter(request.terms().chain([USUAL_TERM]).map(squeezed));
        let mut unshown_terms = terms(between);
        unshown_terms.retain(|term| !shown.iter().any(|known| known.contains(&squeezed(term))));
        let once = choices.first().filter(|choice| split_hint(choice).0 == APPROVE_ONCE);
        let deny = choices.last().filter(|choice| choice.label.starts_with("No"));
        Some(Approval {
            approve: once.and_then(|choice| key(choice, &choices)),
            deny: deny.and_then(|choice| key(choice, &choices)),
            unshown_terms,
        })
    }
}

/// Each is a paragraph.
fn terms(lines: &[&str]) -> Vec<String> {
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| beacon_system::text::line(&lines.join(" "))).collect()
}

/// A choice's words, and the key that it names in brackets.
fn split_hint(choice: &Choice) -> (&str, Option<&str>) {
    let split = choice.label.strip_suffix(')').and_then(|label| label.rsplit_once(" ("));
    split.map_or((&choice.label, None), |(words, hint)| (words, Some(hint)))
}

/// The key that the choice names, or else its number unless another choice has taken that key.
fn key(choice: &Choice, all: &[Choice]) -> Option<String> {
    let number = choice.number.to_string();
    let is_taken = all.iter().any(|other| split_hint(other).1 == Some(&number));
    split_hint(choice).1.and_then(key_name).or((!is_taken).then_some(number))
}

/// `None` for a key that a terminal may not pass on as itself.
fn key_name(hint: &str) -> Option<String> {
    let is_plain = |key: &str| key.len() == 1 && key.chars().all(|c| c.is_ascii_alphanumeric());
    match hint.split_once('+') {
        None if hint == "esc" => Some("Escape".to_owned()),
        None if is_plain(hint) => Some(hint.to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(between: &str, keys: [&str; 3], command: &str) -> Option<Approval> {
        let [once, always, no] = keys;
        let screen = format!(
            "$ ls\n  {HEADING}\n\n  Environment: local\n\n{between}\n\n  $ rm -r a\n  b\n\n\
             › 1. Yes, proceed{once}\n  2. Yes, and don't ask again for\n     `rm`{always}\n  \
             3. No, and tell Codex{no}\n\n  Press enter to confirm or esc to cancel\n"
        );
        let terms = ["Reason: to tidy up".to_owned()];
        Codex.approval(&screen, &Body::new(Format::Command, &terms, command, true))
    }

    const USUAL: [&str; 3] = [" (y)", " (p)", " (esc)"];

    #[test]
    fn a_dialog_matches_only_its_whole_command() {
        assert!(read("", USUAL, "rm -r a b").is_some());
        assert!(["rm -r a", "ls", "a b"].iter().all(|other| read("", USUAL, other).is_none()));
        assert_eq!(read("  $ sudo \\", USUAL, "rm -r a b"), None);
    }

    #[test]
    fn keys_are_read_from_the_dialog() {
        for (hints, approve, deny) in [
            (USUAL, Some("y"), Some("Escape")),
            ([" (g)", " (y)", " (n)"], Some("g"), Some("n")),
            ([" (alt+g)", " (y)", " (f9)"], Some("1"), Some("3")),
            (["", " (1)", ""], None, Some("3")),
        ] {
            let found = read("", hints, "rm -r a b").unwrap();
            assert_eq!((found.approve.as_deref(), found.deny.as_deref()), (approve, deny));
        }
    }

    #[test]
    fn what_only_the_dialog_asks_for_is_found() {
        let between = "  Reason: to\n  tidy up\n\n  Permission rule: network;\n  write `/opt`";
        let found = read(between, USUAL, "rm -r a b").unwrap();
        assert_eq!(found.unshown_terms, ["Permission rule: network; write `/opt`"]);
    }

    #[test]
    fn the_prompt_counts_only_once_it_has_started() {
        let prompt = "────\n› Ask Codex to do anything\n────\n";
        let early = format!("{prompt}  ? for shortcuts");
        assert!(!Codex.shows_prompt(&early));
        assert_eq!(Codex.startup_dialog(&early), None);
        assert!(Codex.shows_prompt(&format!("{prompt}  GPT default · ~/api\n  ? for shortcuts")));
        let review = "  Hooks\n› PreToolUse  2\n↓\n  t trust all · enter review · esc close";
        assert!(Codex.startup_dialog(review).is_some());
    }
}
