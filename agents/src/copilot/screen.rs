//! Copilot CLI's dialogs. It shows none while a hook runs, so a key answers them.

use beacon_core::{Body, Format, Request, Sighting};

use super::Copilot;
use crate::kit::boxed_dialog::BoxedDialog;
use crate::kit::{composer, sighting};
use crate::seam::{Approval, Dialogs, Menu, Prompts, Screen};

/// Its title shows no state.
impl Screen for Copilot {
    fn sighting(&self, screen: &str) -> Sighting {
        let lines = sighting::lines(screen);
        let is_edge = |line: &str| composer::is_rule(line) || line.starts_with(['╻', '╹']);
        let parts =
            sighting::around_box(&lines, is_edge).filter(|_| self.composer(screen).is_some());
        let Some([above, _, footer]) = parts else { return sighting::request_or_menu(&lines) };
        let is_status = |line: &&str| {
            line.trim_start().starts_with(['◉', '●', '○', '◎']) && line.contains(" esc ")
        };
        match footer.iter().any(is_status) {
            true => Sighting::Working,
            false => sighting::resting(above, &["cancelled by user"]),
        }
    }
}

impl Dialogs for Copilot {
    fn shows_prompt(&self, screen: &str) -> bool {
        screen.contains("/ commands") && BoxedDialog::at_bottom(screen).is_none()
    }

    fn startup_dialog(&self, screen: &str) -> Option<String> {
        Some(BoxedDialog::at_bottom(screen)?.text())
    }

    fn menu(&self) -> Option<Menu> {
        Some(Menu {
            plan_heading: "Plan Ready for Review",
            approve_plan: "Accept plan and continue in Interactive",
            refuse_plan: "Suggest changes",
            feedback_is_prompt: false,
            own_words: ("Other (type your answer", None),
            tick: None,
            review: None,
        })
    }

    fn answers_by_key(&self, request: &Request) -> bool {
        request.ask.body.as_ref().is_some_and(|body| body.format != Format::Text)
    }

    fn approval(&self, screen: &str, request: &Body) -> Option<Approval> {
        BoxedDialog::at_bottom(screen)?.approval(request, "Yes", &["Do you want to"])
    }
}
