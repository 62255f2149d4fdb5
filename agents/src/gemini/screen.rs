//! Gemini CLI's title and dialogs. After an approval, only the title tells that it works again.

use std::path::Path;

use beacon_core::{Activity, Body, Format, ParsedTitle, Request};

use super::Gemini;
use crate::kit::boxed_dialog::BoxedDialog;
use crate::seam::{Approval, Dialogs, Menu, Screen, TitleSettings};

impl Screen for Gemini {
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

    fn has_silent_dialogs(&self) -> bool {
        true
    }

    /// Such as that of a usage limit. A tool's has a hook, and a menu is the person's own.
    fn silent_dialog(&self, screen: &str) -> Option<String> {
        let dialog = BoxedDialog::at_bottom(screen)?;
        let is_other = dialog.heading().starts_with('?') || screen.contains("Esc to c");
        (!is_other).then(|| dialog.text())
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
