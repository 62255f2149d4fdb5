//! The one wait for an agent that is starting. Only its screen tells, so this looks until it does.

use std::time::Duration;

use beacon_agents::seam::Prompts;
use beacon_core::{Pane, Session};
use beacon_system::text;
use tokio::time::{Instant, sleep};

use crate::actions::Actions;
use crate::places::{Refusal, Result};

/// How long an agent may take to appear in its new pane.
const APPEARANCE: Duration = Duration::from_secs(8);
/// An agent that has run this long with no prompt on its screen counts as started.
const SILENT_START: Duration = Duration::from_secs(4);
const SLOW_START: Duration = Duration::from_secs(20);
/// The same for a declared agent, whose prompt is not known.
const DECLARED_START: Duration = Duration::from_millis(1500);
/// An agent that is starting may draw its box for a moment before a dialog.
const STEADY_BOX: Duration = Duration::from_millis(350);
const POLL: Duration = Duration::from_millis(50);
const MAX_LAST_LINES: usize = 12;

#[derive(Clone, Copy)]
pub enum Ready<'a> {
    /// This program, in a pane that is held, shows its prompt or a dialog.
    Started(&'a str),
    /// Its box for prompts stays on the screen. That is waited for this long.
    ForPrompt(&'static dyn Prompts, Duration),
}

impl Actions {
    /// It also returns once the agent is at work or the wait is up, for the caller to deal with.
    pub(super) async fn until_ready(&self, pane: &Pane, wanted: Ready<'_>) -> Result {
        let began = Instant::now();
        let (mut listed_at, mut shown_at) = (None, None);
        while listed_at.is_some() || began.elapsed() < APPEARANCE {
            if let Ready::Started(program) = wanted {
                if self.has_ended_well(pane, program, listed_at.is_some()).await? {
                    break;
                }
                if listed_at.is_none() {
                    self.panes.list(&pane.server, Instant::now()).await;
                }
            }
            let own = pane.clone();
            let session = self.engine.read(move |tracker| tracker.shown_in(&own).cloned()).await?;
            let waited =
                session.as_ref().map(|_| *listed_at.get_or_insert_with(Instant::now)).or(listed_at);
            let waited = waited.map(|since| since.elapsed()).unwrap_or_default();
            let Some(session) = session else {
                if waited > SLOW_START {
                    break;
                }
                sleep(POLL).await;
                continue;
            };
            let is_shown = self.shows(pane, wanted, &session).await;
            shown_at = shown_at.or(Some(Instant::now())).filter(|_| is_shown);
            let is_steady = |since: Instant| {
                matches!(wanted, Ready::Started(_)) || since.elapsed() > STEADY_BOX
            };
            if wanted.is_past(&session)
                || shown_at.map_or(waited > wanted.patience(&session), is_steady)
            {
                break;
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    async fn shows(&self, pane: &Pane, wanted: Ready<'_>, session: &Session) -> bool {
        let Ok(console) = self.places.console(pane) else { return false };
        match wanted {
            Ready::Started(_) => {
                let text = console.text(pane).await.unwrap_or_default();
                let screen = beacon_agents::screen(&session.agent);
                screen
                    .is_some_and(|it| it.shows_prompt(&text) || it.startup_dialog(&text).is_some())
            }
            Ready::ForPrompt(agent, _) => console
                .capture_screen(pane)
                .await
                .is_ok_and(|screen| agent.composer(&screen).is_some()),
        }
    }

    /// It fails if the program has ended, unless it ran as an agent and succeeded.
    async fn has_ended_well(&self, pane: &Pane, program: &str, was_listed: bool) -> Result<bool> {
        let ended = self.places.windows(&pane.server)?.last_words(pane).await;
        match ended.unwrap_or(Some((false, String::new()))) {
            None => Ok(false),
            Some((true, _)) if was_listed => Ok(true),
            Some((_, words)) => {
                let lines = Vec::from_iter(words.lines().map(|line| text::fit(line, 300)));
                let words = lines[lines.len().saturating_sub(MAX_LAST_LINES)..].join("\n");
                Err(Refusal::EndedAtOnce { program: program.to_owned(), words })
            }
        }
    }
}

impl Ready<'_> {
    /// The agent has got further than what is waited for.
    fn is_past(self, session: &Session) -> bool {
        match self {
            Ready::Started(_) => session.turn.is_some() || !session.requests.is_empty(),
            Ready::ForPrompt(..) => !session.is_at_rest(),
        }
    }

    fn patience(self, session: &Session) -> Duration {
        match (self, beacon_agents::screen(&session.agent)) {
            (Ready::ForPrompt(_, patience), _) => patience,
            (_, Some(screen)) if screen.starts_slowly() => SLOW_START,
            (_, Some(_)) => SILENT_START,
            (_, None) => DECLARED_START,
        }
    }
}
