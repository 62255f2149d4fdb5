//! Gemini CLI's title and dialogs. After an approval, only the title tells that it works again.

use std::path::Path;

use beacon_core::{Activity, Body, Format, ParsedTitle, Request, Sighting};

use super::Gemini;
use super::prompts::is_edge;
use crate::kit::boxed_dialog::BoxedDialog;
use crate::kit::{composer, sighting};
use crate::seam::{Approval, Dialogs, Menu, Prompts, Screen, TitleSettings};

/// The mode, and any queued prompts, stand between the status and the box.
const MAX_LINES_BELOW_STATUS: usize = 8;

impl Screen for Gemini {
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        // Such as that of a usage limit or of a loop. A menu says how to close it.
        if let Some(dialog) =
            BoxedDialog::at_bottom(screen).filter(|_| !screen.contains("Esc to c"))
        {
            return Sighting::Asking(dialog.text());
        }
        let parts =
            sighting::around_box(&lines, is_edge).filter(|_| self.composer(screen).is_some());
        let Some([above, inside, _]) = parts else { return sighting::request_or_menu(&lines) };
        let status = sighting::last(above, MAX_LINES_BELOW_STATUS);
        let hint = above.iter().rposition(|line| composer::is_rule(line)).unwrap_or(above.len());
        let conversation =
            above[..hint].split_last().filter(|(it, _)| it.contains("? for shortcuts"));
        match status.iter().any(|line| line.contains("(esc to cancel, ")) {
            _ if inside.iter().any(|line| line.trim_start().starts_with('!')) => Sighting::Unclear,
            true => Sighting::Working,
            false => sighting::resting(
                conversation.map_or(&above[..hint], |it| it.1),
                &["Request cancelled"],
            ),
        }
    }

    fn title_fix(&self) -> Option<&'static str> {
        Some("switch `ui.dynamicWindowTitle` on and `ui.hideWindowTitle` off in Gemini's settings")
    }

    fn parse_title(
        &self,
        title: &str,
        _settings: &TitleSettings,
        _cwd: &Path,
    ) -> Option<ParsedTitle> {
        let activity = match title.split_once("  ")?.0 {
            "◇" => Activity::Resting,
            "✦" | "⏲" => Activity::Busy,
            "✋" => Activity::Waiting,
            _ => return None,
        };
        Some(ParsedTitle { activity, key_prefix: None, name: None })
    }
}

impl Dialogs for Gemini {
    fn starts_slowly(&self) -> bool {
        true
    }

    fn shows_prompt(&self, screen: &str) -> bool {
        screen.contains("? for shortcuts") && BoxedDialog::at_bottom(screen).is_none()
    }

    fn startup_dialog(&self, screen: &str) -> Option<String> {
        Some(BoxedDialog::at_bottom(screen)?.text())
    }

    fn menu(&self) -> Option<Menu> {
        Some(Menu {
            plan_heading: "Ready to start implementation?",
            approve_plan: "Yes, manually accept edits",
            refuse_plan: "Type your feedback",
            feedback_is_prompt: false,
            own_words: ("Enter a custom value", None),
            tick: Some(("Enter", "Done")),
            review: Some("Review your answers"),
        })
    }

    fn answers_by_key(&self, request: &Request) -> bool {
        request.ask.body.as_ref().is_some_and(|body| body.format != Format::Text)
    }

    fn approval(&self, screen: &str, request: &Body) -> Option<Approval> {
        let dialog = BoxedDialog::at_bottom(screen)?;
        let mut approval = dialog.approval(
            request,
            "Allow once",
            &["Allow execution of", "Apply this change?"],
        )?;
        // Its notification leaves out where and how a command runs, which the heading adds in brackets.
        let additions =
            dialog.heading().split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
        let is_new = |term: &&str| {
            !request.subject().contains(term) && !request.terms().any(|shown| shown == *term)
        };
        approval.unshown_terms.extend(additions.filter(is_new).map(str::to_owned));
        Some(approval)
    }
}
