//! Reads screens for what no hook tells: a dialog at start-up, and the terms of a request.
//!
//! An agent's screen is read from its launch until it shows its prompt, and once for a request.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use beacon_agents::seam::{Approval, Screen};
use beacon_core::{Input, Moment, Pane, ProcessId, Request, RequestId, Session, Tracker};
use beacon_proto::v1::AnswerRoute;
use beacon_system::process;
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};

use crate::base::now;
use crate::convert::view;
use crate::engine::Handle;
use crate::observe::whereabouts;
use crate::places::{Places, Result};

const MIN_GAP: Duration = Duration::from_millis(200);
const MIN_POLL: Duration = Duration::from_millis(500);
const MAX_POLL: Duration = Duration::from_secs(2);
/// A dialog that is answered sooner had the person in front of it.
const DIALOG_DWELL: Duration = Duration::from_secs(3);
/// A prompt that lasts this long means that the agent has started. Later menus are the person's own.
const PROMPT_DWELL: Duration = Duration::from_secs(1);
/// How long a screen that shows neither is watched.
const MAX_STARTUP: Duration = Duration::from_secs(90);
/// How long after a request its dialog is looked for. Answering looks again.
const MAX_DIALOG_DELAY: Duration = Duration::from_secs(10);

#[derive(PartialEq)]
enum Sight {
    Blank,
    Unknown,
    Dialog(String),
    Prompt,
}

/// The start of one agent's process.
struct Startup {
    sight: Sight,
    /// When the screen began to show that.
    since: Moment,
    /// `None` once it has started.
    due: Option<Instant>,
}

impl Startup {
    fn new(session: &Session, process: ProcessId) -> Startup {
        let launched = Moment(process::launched_ms(process.stamp));
        let is_over = session.key.is_some() && now().since(launched) > MAX_STARTUP;
        Startup { sight: Sight::Blank, since: launched, due: (!is_over).then(Instant::now) }
    }

    fn is_due(&self) -> bool {
        self.due.is_some_and(|due| due <= Instant::now())
    }

    /// Takes in a look at the screen, and gives what the session must be told.
    fn saw(&mut self, sight: Sight, session: &Session, at: Moment) -> Option<Input> {
        let is_same = match (&self.sight, &sight) {
            (Sight::Dialog(old), Sight::Dialog(new)) => old.lines().next() == new.lines().next(),
            (Sight::Blank, Sight::Unknown) => true,
            (old, new) => old == new,
        };
        if !is_same {
            self.since = at;
        }
        self.sight = sight;
        let age = at.since(self.since);
        let wait = (age / 2).max(MIN_POLL);
        let wait = match self.sight {
            Sight::Prompt if age >= PROMPT_DWELL => None,
            Sight::Blank | Sight::Unknown if age >= MAX_STARTUP => None,
            Sight::Blank => Some(wait),
            Sight::Dialog(_) if age < DIALOG_DWELL => Some(MIN_POLL),
            _ => Some(wait.min(MAX_POLL)),
        };
        self.due = wait.map(|wait| Instant::now() + wait);

        let shown = session.requests.first().and_then(|request| request.ask.body.as_ref());
        let text = match &self.sight {
            Sight::Dialog(text) if shown.is_some_and(|shown| shown.subject() == text) => {
                return None;
            }
            Sight::Dialog(_) if age < DIALOG_DWELL && !session.waits_at_startup() => return None,
            Sight::Dialog(text) => Some(text.clone()),
            _ if session.waits_at_startup() => None,
            _ => return None,
        };
        Some(Input::StartupDialog { session: session.id.clone(), text, at })
    }
}

pub struct Dialogs {
    engine: Handle,
    places: Arc<Places>,
    sessions_changed: Notify,
}

impl Dialogs {
    pub fn new(engine: Handle, places: Arc<Places>) -> Dialogs {
        Dialogs { engine, places, sessions_changed: Notify::new() }
    }

    pub fn sessions_changed(&self) {
        self.sessions_changed.notify_one();
    }

    /// The request's dialog, if its pane shows that now.
    pub async fn approval(&self, session: &Session, request: &Request) -> Result<Option<Approval>> {
        let text = self
            .places
            .screen_text(&whereabouts::pane_of(&self.engine, &session.id).await?)
            .await?;
        Ok(self.note_terms(session, request, &text).await)
    }

    /// Finds the request's dialog, and adds to the request what only that says.
    pub async fn note_terms(
        &self,
        session: &Session,
        request: &Request,
        text: &str,
    ) -> Option<Approval> {
        let dialog = approval(session, request, text)?;
        if !dialog.unshown_terms.is_empty() {
            let terms = beacon_core::Input::Terms(request.id.clone(), dialog.unshown_terms.clone());
            self.engine.send(vec![terms]).await;
        }
        Some(dialog)
    }

    pub async fn follow(self: Arc<Self>) {
        let mut startups = HashMap::new();
        let mut read_requests = HashSet::new();
        loop {
            let terms_due = self.read_terms(&mut read_requests).await;
            let startup_due = self.read_startups(&mut startups).await;
            sleep(MIN_GAP).await;
            let changed = self.sessions_changed.notified();
            match terms_due.into_iter().chain(startup_due).min() {
                Some(due) => drop(timeout_at(due, changed).await),
                None => changed.await,
            }
        }
    }

    /// Gives when to look next.
    async fn read_startups(&self, startups: &mut HashMap<ProcessId, Startup>) -> Option<Instant> {
        let unstarted = |tracker: &Tracker| Vec::from_iter(tracker.unstarted().cloned());
        let sessions = self.engine.read(unstarted).await.ok()?;
        let mut watched = Vec::new();
        for session in &sessions {
            let Some(process) = session.viewer.or(session.process) else { continue };
            let Some(screen) = beacon_agents::screen(&session.agent) else { continue };
            if !startups.contains_key(&process) {
                startups.retain(|known, _| process::is_running(known.pid, known.stamp));
            }
            let startup = startups.entry(process).or_insert_with(|| Startup::new(session, process));
            if session.waits_at_startup() {
                startup.due.get_or_insert_with(Instant::now);
            }
            watched.push((session, process, screen, startup.is_due()));
        }
        let at = now();
        let due = watched.iter().filter(|(.., is_due)| *is_due);
        let looks = due.map(|(session, process, screen, _)| async move {
            (session, process, self.sight(*screen, session.pane()).await)
        });
        for (session, process, sight) in join_all(looks).await {
            let Some(startup) = startups.get_mut(process) else { continue };
            match sight {
                Some(sight) => {
                    if let Some(input) = startup.saw(sight, session, at) {
                        self.engine.send(vec![input]).await;
                    }
                }
                None => startup.due = Some(Instant::now() + MAX_POLL),
            }
        }
        watched.iter().filter_map(|(_, process, ..)| startups.get(process)?.due).min()
    }

    async fn sight(&self, screen: &dyn Screen, pane: Option<&Pane>) -> Option<Sight> {
        let text = self.places.screen_text(pane?).await.ok()?;
        Some(match screen.startup_dialog(&text) {
            Some(dialog) => Sight::Dialog(dialog),
            None if screen.shows_prompt(&text) => Sight::Prompt,
            None if text.trim().is_empty() => Sight::Blank,
            None => Sight::Unknown,
        })
    }

    /// Adds to each new request what only its dialog says. Gives when to look next.
    async fn read_terms(&self, read: &mut HashSet<RequestId>) -> Option<Instant> {
        let new = self.engine.read(|tracker| {
            let new = tracker.requests().filter(|(session, request)| {
                now().since(request.asked_at) < MAX_DIALOG_DELAY
                    && view::answer_route(session, request) == AnswerRoute::Keys
            });
            Vec::from_iter(new.map(|(session, request)| (session.clone(), request.clone())))
        });
        let new = new.await.ok()?;
        read.retain(|id| new.iter().any(|(_, request)| request.id == *id));
        for (session, request) in &new {
            if !read.contains(&request.id)
                && let Ok(Some(_)) = self.approval(session, request).await
            {
                read.insert(request.id.clone());
            }
        }
        (read.len() < new.len()).then(Instant::now)
    }
}

pub fn approval(session: &Session, request: &Request, text: &str) -> Option<Approval> {
    beacon_agents::screen(&session.agent)?.approval(text, request.ask.body.as_ref()?)
}
