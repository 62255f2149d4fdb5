//! Finds a shared conversation's pane by its prompt on the screen, where no title names it.

use std::time::Duration;

use super::Tracker;
use super::title_matching::names_now_or_formerly;
use crate::evidence::Tracked;
use crate::{Hosting, Moment, NoPane, Occupant, Pane, PromptStart, Proof, Session, SessionId};

/// How long a title gets to name a conversation before the screen is read.
const TITLE_LAG: Duration = Duration::from_secs(1);
/// After this long, the turn's output has pushed its prompt off the screen.
const MAX_PROMPT_AGE: Duration = Duration::from_secs(60);

impl Tracker {
    /// The panes whose screen must be read, because a conversation with no pane may be there.
    pub fn prompt_panes(&self, now: Moment) -> Vec<Pane> {
        let mut panes = Vec::new();
        for tracked in self.sought(now) {
            panes.extend(self.possible_panes(tracked, now).map(|(pane, _)| pane));
        }
        panes.sort();
        panes.dedup();
        panes
    }

    pub(super) fn prompts_shown(&mut self, screens: &[(Pane, Vec<PromptStart>)]) {
        let found: Vec<(SessionId, Pane, Occupant)> = self
            .sought(self.now)
            .filter_map(|tracked| {
                let (pane, occupant) = self.only_pane_showing(tracked, screens)?;
                Some((tracked.session.id.clone(), pane, occupant.clone()))
            })
            .collect();
        for (id, pane, occupant) in &found {
            if found.iter().filter(|(_, other, _)| other == pane).count() == 1 {
                self.bind_viewer(id, pane, occupant, Proof::Foreground);
            }
        }
    }

    /// The conversations that the person has just prompted, in a pane that is not known.
    fn sought(&self, now: Moment) -> impl Iterator<Item = &Tracked> {
        self.live.iter().filter_map(|id| self.sessions.get(id)).filter(move |tracked| {
            tracked.session.hosting == Hosting::Shared
                && tracked.session.has_no_pane_because(NoPane::Unproved)
                && tracked.evidence.prompt_start.is_some()
                && turn_age(&tracked.session, now).is_some_and(|age| age < MAX_PROMPT_AGE)
        })
    }

    /// The panes of its agent whose titles do not speak against it.
    fn possible_panes<'a>(
        &'a self,
        sought: &'a Tracked,
        now: Moment,
    ) -> impl Iterator<Item = (Pane, &'a Occupant)> {
        let session = &sought.session;
        let is_distinct =
            sought.evidence.prompt_start.as_ref().is_some_and(PromptStart::is_distinct);
        let has_waited = turn_age(session, now).is_some_and(|age| age >= TITLE_LAG);
        self.occupied_panes().filter(move |(pane, occupant)| {
            let holder = self.live_conversation_in(pane);
            let is_taken = holder.is_some_and(|holder| {
                let is_namesake = occupant
                    .title
                    .as_ref()
                    .is_some_and(|title| names_now_or_formerly(title, sought));
                holder.session.hosting != Hosting::Shared
                    || holder.session.is_in_turn()
                    || holder.evidence.named_by_title && !is_namesake
            });
            occupant.agent == session.agent
                && !is_taken
                && (has_waited || occupant.title.as_ref().is_none())
                && (is_distinct || occupant.folder == session.folder)
        })
    }

    fn only_pane_showing<'a>(
        &'a self,
        sought: &'a Tracked,
        screens: &[(Pane, Vec<PromptStart>)],
    ) -> Option<(Pane, &'a Occupant)> {
        let prompt = sought.evidence.prompt_start.as_ref()?;
        let shows_it = |pane: &Pane| {
            let own = screens.iter().filter(|(read, _)| read == pane);
            own.flat_map(|(_, shown)| shown).any(|shown| prompt.is_shown_as(shown))
        };
        let mut found: Vec<_> =
            self.possible_panes(sought, self.now).filter(|(pane, _)| shows_it(pane)).collect();
        if found.len() > 1 {
            found.retain(|(_, occupant)| occupant.folder == sought.session.folder);
        }
        // The same words on another conversation's screen are that conversation's own prompt.
        if found.len() > 1 {
            found.retain(|(pane, _)| self.live_conversation_in(pane).is_none());
        }
        found.pop().filter(|_| found.is_empty())
    }
}

fn turn_age(session: &Session, now: Moment) -> Option<Duration> {
    session.turn.as_ref().map(|turn| now.since(turn.started_at))
}
