//! Which conversations a pane's title could mean.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::{Activity, Hosting, NoPane, Occupant, Outcome, Pane, ParsedTitle, Session, SessionId};

/// How long after a conversation begins its pane's title may still lack a name.
pub(super) const MAX_UNNAMED_AGE: Duration = Duration::from_secs(3);

impl Tracker {
    /// The conversations that a title could mean, narrowed by what else it says.
    pub(super) fn candidates(
        &self,
        occupant: &Occupant,
        title: &ParsedTitle,
        current: Option<&SessionId>,
    ) -> Vec<SessionId> {
        let mut found: Vec<&Session> = (self.sessions.values())
            .filter(|tracked| {
                tracked.session.agent == occupant.agent && Some(&tracked.session.id) != current
            })
            .filter(|tracked| names(title, tracked) && self.may_be_in_pane(tracked, occupant))
            .map(|tracked| &tracked.session)
            .collect();
        let working = title.activity != Activity::Resting;
        if working && title.key_prefix.is_none() {
            let cut_off = |session: &Session| {
                session
                    .turn
                    .as_ref()
                    .and_then(|turn| turn.end())
                    .is_some_and(|end| end.outcome == Outcome::Ended)
            };
            found.retain(|session| {
                session.open_turn().is_some() || current.is_none() && cut_off(session)
            });
        }
        let waiting = title.activity == Activity::Waiting;
        let narrowings: [&dyn Fn(&&Session) -> bool; 3] = [
            &|session| session.is_in_turn() == working,
            &|session| session.folder.is_some() && session.folder == occupant.folder,
            &|session| session.requests.is_empty() != waiting,
        ];
        for narrowing in narrowings {
            if found.iter().any(narrowing) {
                found.retain(narrowing);
            }
        }
        found.into_iter().map(|session| session.id.clone()).collect()
    }

    /// Whether nothing proves that the session is somewhere else.
    fn may_be_in_pane(&self, tracked: &Tracked, occupant: &Occupant) -> bool {
        let session = &tracked.session;
        let in_own_process = session.hosting == Hosting::Own && session.process.is_some();
        let title = session.pane().and_then(|pane| self.occupant(pane)?.title.as_ref());
        let elsewhere = in_own_process && !session.runs_in(occupant.process.id)
            || title.is_some_and(|title| names_now_or_formerly(title, tracked));
        session.hosting != Hosting::Nested
            && !session.is_demo()
            && !(session.is_live() && elsewhere)
    }

    /// Whether another pane shows the same title, and has no conversation that it names.
    pub(super) fn is_title_duplicated(
        &self,
        pane: &Pane,
        occupant: &Occupant,
        title: &ParsedTitle,
    ) -> bool {
        // Panes that show one id do show one conversation, and either will do.
        if title.key_prefix.is_some() {
            return false;
        }
        self.titled_panes().any(|(other, their_occupant, their_title)| {
            other != *pane
                && their_title == title
                && their_occupant.folder == occupant.folder
                && !self
                    .tracked_in(&other)
                    .is_some_and(|holder| names_now_or_formerly(title, holder))
        })
    }

    /// Conversations that have just begun in this agent's folder, and have no pane yet.
    pub(super) fn new_unbound_sessions<'a>(
        &'a self,
        occupant: &'a Occupant,
    ) -> impl Iterator<Item = &'a Session> {
        self.live_sessions().filter(move |session| {
            session.agent == occupant.agent
                && session.has_no_pane_because(NoPane::Unproved)
                && session.folder.is_some()
                && session.folder == occupant.folder
                && self.now.since(session.created_at) < MAX_UNNAMED_AGE
        })
    }

    pub(super) fn titled_panes(&self) -> impl Iterator<Item = (Pane, &Occupant, &ParsedTitle)> {
        self.occupied_panes()
            .filter_map(|(pane, occupant)| Some((pane, occupant, occupant.title.as_ref()?)))
    }

    pub(super) fn occupied_panes(&self) -> impl Iterator<Item = (Pane, &Occupant)> {
        self.listings.iter().flat_map(|(server, panes)| {
            panes.infos.values().filter_map(|info| {
                Some((Pane { server: server.clone(), id: info.id }, info.occupant.as_ref()?))
            })
        })
    }
}

/// Whether a title names a conversation as it is called now.
pub(super) fn names(title: &ParsedTitle, tracked: &Tracked) -> bool {
    let session = &tracked.session;
    let Some(key) = &session.key else { return false };
    if let Some(prefix) = &title.key_prefix {
        return key.starts_with(prefix);
    }
    // The title shows the first prompt until it catches up with the generated name.
    let titles = &session.titles;
    let prompt =
        titles.first_prompt.iter().filter(|_| titles.agent.is_none() || session.is_in_turn());
    titles.agent.iter().chain(prompt).any(|name| title.names(name))
}

/// As [`names`], but also by a name that a lagging title may still show.
pub(super) fn names_now_or_formerly(title: &ParsedTitle, tracked: &Tracked) -> bool {
    let mut former =
        tracked.evidence.former_name.iter().chain(&tracked.session.titles.first_prompt);
    names(title, tracked) || title.key_prefix.is_none() && former.any(|name| title.names(name))
}
