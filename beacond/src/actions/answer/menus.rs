//! Answers a question or a plan by moving the cursor in the agent's own list of choices.

use std::time::Duration;

use beacon_agents::kit::menu::{self, Cursor};
use beacon_agents::seam::Menu;
use beacon_core::{Pane, Question, Request, RequestKind, Session};
use beacon_proto::v1::send_input_request::Input;
use beacon_proto::v1::{Answer, Choice};
use tokio::time::{Instant, sleep};

use crate::actions::Actions;
use crate::places::{Places, Refusal, Result};

const POLL: Duration = Duration::from_millis(30);
const DRAW_DEADLINE: Duration = Duration::from_secs(4);
/// A key that comes straight after text may count as part of it.
const TEXT_GUARD: Duration = Duration::from_millis(300);
const MAX_MOVES: usize = 40;
const NOT_SHOWN: Refusal = Refusal::Unsafe("the pane does not show that choice");

/// One question or plan on a pane's screen.
struct Dialog<'a> {
    places: &'a Places,
    pane: &'a Pane,
    heading: &'a str,
}

impl Actions {
    /// Until it calls `pressing`, nothing has been chosen.
    pub(super) async fn answer_menu(
        &self,
        session: &Session,
        request: &Request,
        menu: Menu,
        answer: &Answer,
        mut pressing: impl FnMut(),
    ) -> Result {
        let (pane, _) = self.safe_pane(&session.id).await?;
        let dialog = |heading| Dialog { places: &self.places, pane: &pane, heading };
        if request.ask.kind == RequestKind::Plan {
            let dialog = dialog(menu.plan_heading);
            let feedback = answer.reason.as_ref().filter(|_| !menu.feedback_is_prompt);
            if !answer.approve && feedback.is_none() && !menu.feedback_is_prompt {
                dialog.move_to(menu.refuse_plan, false).await?;
                pressing();
                return dialog.press("Escape").await;
            }
            dialog
                .move_to(if answer.approve { menu.approve_plan } else { menu.refuse_plan }, false)
                .await?;
            pressing();
            return dialog.confirm(feedback).await;
        }
        if menu.tick.is_none() && answer.choices.iter().any(|choice| choice.labels.len() > 1) {
            return Err(Refusal::Unsafe("this agent takes one option for each question"));
        }
        for (question, choice) in request.ask.questions.iter().zip(&answer.choices) {
            dialog(&question.text).choose(question, choice, menu, &mut pressing).await?;
        }
        if let Some(review) = menu.review.filter(|_| answer.choices.len() > 1) {
            dialog(review).screen().await?;
            dialog(review).press("Enter").await?;
        }
        self.panes.list_soon();
        Ok(())
    }
}

impl Dialog<'_> {
    async fn choose(
        &self,
        question: &Question,
        choice: &Choice,
        menu: Menu,
        pressing: &mut impl FnMut(),
    ) -> Result {
        let tick = menu.tick.filter(|_| question.multiple);
        for label in &choice.labels {
            self.move_to(label, true).await?;
            pressing();
            self.press(tick.map_or("Enter", |(key, _)| key)).await?;
        }
        if choice.text.is_some() {
            let (label, opener) = menu.own_words;
            if !question.options.is_empty() {
                self.move_to(label, false).await?;
            }
            self.screen().await?;
            pressing();
            if let Some(key) = opener {
                self.press(key).await?;
            }
            self.confirm(choice.text.as_ref()).await?;
        }
        if let Some((_, done)) = tick {
            self.move_to(done, false).await?;
            self.press("Enter").await?;
        }
        Ok(())
    }

    /// Types the words, if there are any, and presses Enter while the dialog still shows.
    async fn confirm(&self, words: Option<&String>) -> Result {
        if let Some(words) = words {
            sleep(TEXT_GUARD).await;
            self.send(Input::Paste(beacon_system::text::line(words))).await?;
            sleep(TEXT_GUARD).await;
            self.screen().await?;
        }
        self.press("Enter").await
    }

    async fn move_to(&self, label: &str, is_whole: bool) -> Result {
        for _ in 0..MAX_MOVES {
            let screen =
                self.until(|screen| menu::cursor(screen, label, is_whole).is_some()).await?;
            match menu::cursor(&screen, label, is_whole).ok_or(NOT_SHOWN)? {
                Cursor::On => return Ok(()),
                Cursor::Above => self.press("Down").await?,
                Cursor::Below => self.press("Up").await?,
            }
            self.until(|now| menu::cursor_line(now) != menu::cursor_line(&screen)).await?;
        }
        Err(NOT_SHOWN)
    }

    async fn screen(&self) -> Result<String> {
        self.until(|_| true).await
    }

    async fn until(&self, is_right: impl Fn(&str) -> bool) -> Result<String> {
        let began = Instant::now();
        while began.elapsed() < DRAW_DEADLINE {
            let screen = self.places.screen_text(self.pane).await?;
            if menu::shows(&screen, self.heading) && is_right(&screen) {
                return Ok(screen);
            }
            sleep(POLL).await;
        }
        Err(NOT_SHOWN)
    }

    async fn press(&self, key: &str) -> Result {
        self.send(Input::Key(key.to_owned())).await
    }

    async fn send(&self, input: Input) -> Result {
        self.places.console(self.pane)?.send(self.pane, input).await
    }
}
