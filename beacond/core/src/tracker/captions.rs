//! Finds a conversation's pane by its title, for agents whose hooks cannot tell.

use std::time::Duration;

use super::Tracker;
use super::lifecycle::launched;
use crate::evidence::Tracked;
use crate::rules::Report;
use crate::{
    Activity, Caption, Fact, Hosting, Moment, NoPane, Occupant, Outcome, Pane, Proof, Seat,
    Session, SessionId, Source, TitleRank,
};

/// How long after a conversation begins its pane's title may still lack a name.
const UNNAMED: Duration = Duration::from_secs(3);
const STARTING: Duration = Duration::from_secs(3);
/// How often to read titles while a change is expected at any moment.
const EAGER: Duration = Duration::from_millis(100);
/// How often to read titles while a change is only possible.
const STEADY: Duration = Duration::from_millis(500);

impl Tracker {
    /// How soon titles must be read again. tmux has no event for them. `None` while nothing
    /// that a title could show would matter before the next check.
    pub fn title_interval(&self, now: Moment) -> Option<Duration> {
        let captioned: Vec<_> =
            self.captioned_panes().map(|(_, occupant, _)| &occupant.agent).collect();
        if captioned.is_empty() {
            return None;
        }
        let live = self.live.iter().filter_map(|id| self.sessions.get(id));
        live.filter(|tracked| captioned.contains(&&tracked.session.agent))
            .filter_map(|Tracked { session, evidence, .. }| {
                let turn = session.open_turn();
                let begun = turn.map_or(session.created_at, |turn| turn.started_at);
                let young = |at| now.since(at) < UNNAMED;
                let expected = !evidence.captioned && session.key.is_some() && young(begun)
                    || evidence.maybe.iter().any(|maybe| young(maybe.at))
                    || evidence.ask_at.or(evidence.answered_at).is_some();
                let possible = turn.is_some() || !session.tasks.is_empty();
                expected.then_some(EAGER).or(possible.then_some(STEADY))
            })
            .min()
    }

    /// The panes whose screen must be read, because a question about a plan waits there.
    pub fn plan_panes(&self) -> Vec<Pane> {
        let waiting = self.live_sessions().filter(|session| session.waits_on_plan());
        waiting.filter_map(Session::pane).cloned().collect()
    }

    pub(super) fn captioned(
        &mut self,
        pane: &Pane,
        occupant: &Occupant,
        caption: &Caption,
        at: Moment,
    ) {
        let current = self.shown.get(pane).and_then(|id| self.sessions.get(id));
        let current = current.filter(|tracked| tracked.session.key.is_some());
        let mut named = current.is_some_and(|tracked| still_names(caption, tracked));
        // A fork keeps its name, so a title that spins for a resting session may mean another.
        let doubtful = caption.activity == Activity::Busy
            && current.is_some_and(|t| t.session.open_turn().is_none());

        if caption.is_bare() {
            let lost_name = current.is_some_and(|tracked| tracked.evidence.captioned);
            if lost_name {
                // A side chat opens a moment before its turn starts, and the pane is not idle then.
                let mut newcomers = self.newcomers(occupant).map(Session::is_in_turn);
                if caption.activity == Activity::Resting && newcomers.next() == Some(false) {
                    return;
                }
                drop(newcomers);
                self.seat_vacancy(pane);
            }
            if lost_name || caption.activity == Activity::Busy {
                self.seat_by_timing(pane, occupant, caption);
            }
        } else if !named || doubtful {
            let guessed = current.is_some_and(|t| {
                matches!(t.session.seat, Seat::In { proof: Proof::TitleTiming, .. })
                    && !t.evidence.captioned
            });
            let was_named = current.is_some_and(|tracked| tracked.evidence.captioned);
            let being_named =
                current.is_some_and(|t| t.session.is_in_turn() && t.session.titles.agent.is_none());
            let current = current.map(|tracked| tracked.session.id.clone());
            let candidates = self.candidates(occupant, caption, current.as_ref());
            let contested = self.rivals(pane, occupant, caption) > 0;
            match (candidates.as_slice(), &current) {
                ([only], _) if !contested => {
                    let proof = if caption.key_prefix.is_some() {
                        Proof::TitleKey
                    } else {
                        Proof::TitleName
                    };
                    self.seat_viewer(only, pane, occupant, proof);
                    named = true;
                }
                _ if named => {}
                // Its first turn gives a conversation its name, whether or not an index tells.
                ([], Some(id)) if caption.key_prefix.is_none() && was_named && being_named => {
                    let name = caption.name.as_deref().unwrap_or_default();
                    self.with(id, |rules| rules.session.titles.set(TitleRank::Agent, name));
                }
                // A title that has never named it is no news.
                ([], Some(_)) if caption.key_prefix.is_none() && !was_named && !guessed => {}
                (_, current) => {
                    if let Some(id) = current.as_ref().filter(|_| guessed) {
                        self.unseat(id, NoPane::Unproved);
                        self.with(id, |rules| rules.session.viewer = None);
                    }
                    if current.is_some() {
                        self.seat_vacancy(pane);
                    }
                    candidates.iter().for_each(|id| self.unseat(id, NoPane::Ambiguous));
                }
            }
        }
        self.read_gauge(pane, occupant, caption, named, at);
    }

    fn read_gauge(
        &mut self,
        pane: &Pane,
        occupant: &Occupant,
        caption: &Caption,
        named: bool,
        at: Moment,
    ) {
        let shown = self.shown.get(pane).and_then(|id| self.sessions.get(id));
        let Some(tracked) = shown.filter(|t| t.session.is_live() && t.session.key.is_some()) else {
            return;
        };
        let changed = tracked.evidence.gauge.is_none_or(|gauge| gauge.activity != caption.activity);
        let report = Report::new(at, Source::Title);
        self.with(&tracked.session.id.clone(), |rules| {
            rules.evidence.captioned |= named;
            if let Seat::In { proof: proof @ Proof::TitleTiming, .. } = &mut rules.session.seat
                && named
            {
                *proof = Proof::TitleName;
            }
            let activity = caption.activity;
            // The log of a killed agent leaves its turn open for ever.
            let abandoned = rules.session.is_in_turn()
                && activity == Activity::Resting
                && rules.evidence.turn.worked_at < occupant.process.launched_at
                && rules.evidence.turn.recalled;
            if abandoned {
                rules.retire(rules.evidence.turn.worked_at);
            }
            if changed {
                rules.noted(report, Fact::Activity(activity).name(), |rules| {
                    rules.gauge(report, activity)
                });
            } else {
                rules.gauge(report, activity);
            }
            if let Some(shown) = occupant.shows_plan {
                rules.plan_on_screen(report, shown);
            }
        });
    }

    /// The conversations that a title could mean, narrowed by what else it says.
    fn candidates(
        &self,
        occupant: &Occupant,
        caption: &Caption,
        current: Option<&SessionId>,
    ) -> Vec<SessionId> {
        let mut found: Vec<&Session> = (self.sessions.values())
            .filter(|tracked| {
                tracked.session.agent == occupant.agent && Some(&tracked.session.id) != current
            })
            .filter(|tracked| names(caption, tracked) && self.is_free(tracked, occupant))
            .map(|tracked| &tracked.session)
            .collect();
        let working = caption.activity != Activity::Resting;
        if working && caption.key_prefix.is_none() {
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
        let waiting = caption.activity == Activity::Waiting;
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
    fn is_free(&self, tracked: &Tracked, occupant: &Occupant) -> bool {
        let session = &tracked.session;
        let in_own_process = session.hosting == Hosting::Own && session.process.is_some();
        let caption = session.pane().and_then(|pane| self.occupant(pane)?.caption.as_ref());
        let elsewhere = in_own_process && !session.runs_in(occupant.process.id)
            || caption.is_some_and(|caption| still_names(caption, tracked));
        session.hosting != Hosting::Nested
            && !session.is_demo()
            && !(session.is_live() && elsewhere)
    }

    /// How many other panes show the same title and have no conversation either.
    fn rivals(&self, pane: &Pane, occupant: &Occupant, caption: &Caption) -> usize {
        let rivals = self.captioned_panes().filter(|(other, theirs, their_caption)| {
            let holder = self.shown.get(other).and_then(|id| self.sessions.get(id));
            let settled = holder.is_some_and(|holder| still_names(caption, holder));
            other != pane
                && *their_caption == caption
                && theirs.folder == occupant.folder
                && !settled
        });
        // Panes that show one id do show one conversation, and either will do.
        if caption.key_prefix.is_some() { 0 } else { rivals.count() }
    }

    fn seat_by_timing(&mut self, pane: &Pane, occupant: &Occupant, caption: &Caption) {
        let vacant = self.shown_in(pane).is_some_and(|shown| shown.key.is_none());
        // A title also spins for a moment as its agent starts.
        let is_starting = self.now.since(occupant.process.launched_at) < STARTING;
        if !vacant || is_starting || self.rivals(pane, occupant, caption) > 0 {
            return;
        }
        let begun = self.newcomers(occupant).filter(|session| session.is_in_turn());
        if let [only] = begun.map(|session| session.id.clone()).collect::<Vec<_>>().as_slice() {
            self.seat_viewer(only, pane, occupant, Proof::TitleTiming);
        }
    }

    /// Conversations that have just begun in this agent's folder, and have no pane yet.
    fn newcomers<'a>(&'a self, occupant: &'a Occupant) -> impl Iterator<Item = &'a Session> {
        self.live_sessions().filter(move |session| {
            session.agent == occupant.agent
                && session.seat == Seat::None(NoPane::Unproved)
                && session.folder.is_some()
                && session.folder == occupant.folder
                && self.now.since(session.created_at) < UNNAMED
        })
    }

    fn seat_viewer(&mut self, id: &SessionId, pane: &Pane, occupant: &Occupant, proof: Proof) {
        let report = Report::new(self.now, Source::Title);
        self.with(id, |rules| {
            rules.noted(report, "shown in a pane", |rules| {
                let session = &mut *rules.session;
                if session.ended_at.take().is_some() && !session.runs_in(occupant.process.id) {
                    session.process = None;
                }
                if session.process.is_none() {
                    session.hosting = Hosting::Shared;
                }
                launched(session, occupant.process);
                session.viewer = Some(occupant.process.id);
                (rules.evidence.gauge, rules.evidence.captioned) = (None, false);
            });
        });
        self.seat(id, pane, proof);
    }

    fn captioned_panes(&self) -> impl Iterator<Item = (Pane, &Occupant, &Caption)> {
        self.listings.iter().flat_map(|(server, panes)| {
            panes.infos.values().filter_map(|info| {
                let occupant = info.occupant.as_ref()?;
                let caption = occupant.caption.as_ref()?;
                Some((Pane { server: server.clone(), id: info.id }, occupant, caption))
            })
        })
    }
}

/// Whether a title names a conversation as it is called now.
fn names(caption: &Caption, tracked: &Tracked) -> bool {
    let session = &tracked.session;
    let Some(key) = &session.key else { return false };
    if let Some(prefix) = &caption.key_prefix {
        return key.starts_with(prefix);
    }
    // The title shows the first prompt until it catches up with the generated name.
    let titles = &session.titles;
    let prompt =
        titles.first_prompt.iter().filter(|_| titles.agent.is_none() || session.is_in_turn());
    titles.agent.iter().chain(prompt).any(|name| caption.names(name))
}

/// As [`names`], but also by a name that a lagging title may still show.
fn still_names(caption: &Caption, tracked: &Tracked) -> bool {
    let mut former =
        tracked.evidence.former_name.iter().chain(&tracked.session.titles.first_prompt);
    names(caption, tracked)
        || caption.key_prefix.is_none() && former.any(|name| caption.names(name))
}
