//! All sessions together: which one an input is about, and what came of a batch of inputs.

mod announce;
mod bindings;
mod claims;
mod clock;
mod cut_offs;
mod dialogs;
mod exits;
mod folders;
mod gauges;
mod holders;
mod identities;
mod indexes;
mod listings;
mod loops;
mod observations;
mod prompts_shown;
mod requests;
mod retention;
mod screens;
mod service_viewers;
mod suspensions;
mod target;
mod title_activity;
mod title_cases;
mod title_matching;
mod title_polling;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

pub use folders::CorrectedProject;
pub use target::{Aliases, Names, TargetError};

use crate::Folder;
use crate::evidence::{Recent, Tracked};
use crate::rules::{FactMeta, Rules};
use crate::{
    Agent, AgentTraits, Alert, AlertKind, Entry, Listing, Moment, Note, Observation, Pane, Phase,
    Policy, ProcessId, RequestId, Server, Session, SessionId, Source, TaskKind, Turn, TurnId,
};

pub const MAX_LIVE_SESSIONS: usize = 10_000;
/// After a restart, the time that sources get to overtake an end that was waiting.
const RESTORE_GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Observed(Box<Observation>),
    /// As `Observed`, for a sample session that has no pane and counts toward nothing.
    Demo(Box<Observation>),
    Listed(Listing),
    Exited(ProcessId, Moment),
    /// The machine has been restarted since then.
    Rebooted(Moment),
    Acknowledged(SessionId),
    Dismissed(RequestId),
    /// The held hook with this id waits no longer.
    Released(String),
    ClearDemo,
    /// The machine slept for this long, just now.
    Slept(Duration),
    /// The clock was set forward by this many milliseconds just now, or back if negative.
    ClockStepped(i64),
    /// These turns have been marked as logged, or as not.
    Logged(BTreeSet<TurnId>, bool),
    /// Applies retention.
    Sweep,
    /// A folder has given its project, later than it was needed.
    FolderAnswered(Folder),
    /// The prompts on the screens of [`Tracker::prompt_panes`].
    PromptsShown(Vec<(Pane, Vec<crate::PromptStart>)>),
    /// What this process draws is never to be announced or unread.
    Quiet(ProcessId),
    /// The process has been stopped, as by Ctrl+Z.
    Suspended(ProcessId, Moment),
    Continued(ProcessId, Moment),
    /// The dialog on the screen of a session that has yet to start, or `None` if it has gone.
    StartupDialog {
        session: SessionId,
        text: Option<String>,
        at: Moment,
    },
    /// What a built-in agent's screen showed then.
    ScreenRead(SessionId, crate::Sighting, Moment),
    /// A declared agent's dialog, or `None` if it has gone.
    ScreenDialog {
        session: SessionId,
        text: Option<String>,
        at: Moment,
    },
    /// A request's dialog asks for these as well.
    Terms(RequestId, Vec<String>),
    Remarked(SessionId, crate::Remark),
    Gauged(SessionId, crate::Gauges),
    Surveyed(SessionId, crate::Surroundings),
    /// The restore points of a server's agents. They count from its next listing.
    PointsListed(Server, Vec<crate::ListedPoint>),
}

/// What a batch of inputs came to.
#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    pub sessions: Vec<SessionId>,
    pub removed: Vec<SessionId>,
    /// Turns that changed, other than each session's latest.
    pub earlier_turns: Vec<(SessionId, Turn)>,
    pub alerts: Vec<Alert>,
    /// What turns have cost besides what is stored, in millionths of a US dollar.
    pub costs: Vec<(TurnId, u64)>,
    /// Sessions that were refused because too many are live.
    pub refused: u64,
}

#[derive(Debug)]
pub struct Tracker {
    policy: Policy,
    agent_traits: BTreeMap<Agent, AgentTraits>,
    rng: fastrand::Rng,
    sessions: BTreeMap<SessionId, Tracked>,
    /// The sessions that hold each conversation: more than one if processes have shared it.
    by_key: HashMap<(Agent, String), BTreeSet<SessionId>>,
    live: BTreeSet<SessionId>,
    /// The live sessions that each process runs or draws.
    by_process: BTreeSet<(ProcessId, SessionId)>,
    /// Sessions that are moving to another process, by the start of their next key.
    moving_to_service: BTreeMap<String, SessionId>,
    /// Sessions whose claim to a pane waits for a listing.
    claimants: BTreeSet<SessionId>,
    /// The one session that each pane shows.
    shown: BTreeMap<Pane, SessionId>,
    listings: BTreeMap<Server, listings::ServerPanes>,
    deadlines: BTreeSet<(Moment, SessionId)>,
    /// Each session that this batch touched, as it was before. `None` if it is new.
    touched: BTreeMap<SessionId, Option<Session>>,
    corrected_projects: Vec<CorrectedProject>,
    late_folders: Recent<Folder, 64>,
    /// The sessions that this batch has removed, and those that the last one did.
    removing: Vec<Session>,
    just_removed: Vec<Session>,
    quiet_processes: BTreeSet<ProcessId>,
    /// The latest loop of headless runs in each pane.
    loops: BTreeMap<Pane, loops::Loop>,
    identities: BTreeMap<Pane, identities::Bearer>,
    listed_points: BTreeMap<Pane, crate::ListedPoint>,
    /// The sessions that have a restore point.
    with_point: BTreeSet<SessionId>,
    just_cut_off: Vec<SessionId>,
    regauged: BTreeSet<SessionId>,
    changes: Changes,
    now: Moment,
}

impl Tracker {
    /// An agent that is not in `agent_traits` shares panes.
    pub fn new(
        policy: Policy,
        agent_traits: BTreeMap<Agent, AgentTraits>,
        seed: u64,
        stored: Vec<Session>,
        now: Moment,
    ) -> Tracker {
        let mut tracker = Tracker {
            policy,
            agent_traits,
            rng: fastrand::Rng::with_seed(seed),
            sessions: BTreeMap::new(),
            by_key: HashMap::new(),
            live: BTreeSet::new(),
            by_process: BTreeSet::new(),
            moving_to_service: BTreeMap::new(),
            claimants: BTreeSet::new(),
            shown: BTreeMap::new(),
            listings: BTreeMap::new(),
            deadlines: BTreeSet::new(),
            touched: BTreeMap::new(),
            corrected_projects: Vec::new(),
            late_folders: Recent::default(),
            removing: Vec::new(),
            just_removed: Vec::new(),
            quiet_processes: BTreeSet::new(),
            loops: BTreeMap::new(),
            identities: BTreeMap::new(),
            listed_points: BTreeMap::new(),
            with_point: BTreeSet::new(),
            just_cut_off: Vec::new(),
            regauged: BTreeSet::new(),
            changes: Changes::default(),
            now,
        };
        for session in stored {
            let id = session.id.clone();
            tracker.insert(session);
            tracker.update_session(&id, |rules| {
                clock::bring_out_of_the_future(rules);
                rules.evidence.turn.accepted = true;
                rules.evidence.turn.seen_by_hook = true;
                rules.evidence.team.exists = rules.has_task(TaskKind::Teammate);
                rules.evidence.plan_on_screen = rules.session.waits_on_plan();
                if matches!(rules.session.phase(), Some(Phase::Closing(_))) {
                    rules.evidence.turn.due = Some(now + RESTORE_GRACE);
                }
                rules.review_hold(now + RESTORE_GRACE);
            });
            tracker.hand_on_identity(&id);
        }
        tracker.touched.clear();
        tracker
    }

    pub fn apply(&mut self, input: Input, now: Moment) {
        self.now = now;
        match input {
            Input::Observed(observation) => self.observed(*observation),
            Input::Demo(observation) => self.demo(*observation),
            Input::Listed(listing) => self.listed(listing),
            Input::Exited(process, at) => self.exited(process, at),
            Input::Rebooted(at) => self.rebooted(at),
            Input::Acknowledged(id) => self.acknowledged(&id),
            Input::Dismissed(request) => self.dismissed(&request),
            Input::Released(held_hook_id) => self.hook_released(&held_hook_id),
            Input::ClearDemo => self.remove_where(|session| session.is_demo()),
            Input::Slept(duration) => self.slept(duration),
            Input::ClockStepped(step) => self.clock_stepped(step),
            Input::Logged(turns, logged) => self.mark_logged(&turns, logged),
            Input::Quiet(process) => self.quietened(process),
            Input::Sweep => {
                self.sweep();
                self.forget_identities_of_closed_panes();
            }
            Input::FolderAnswered(folder) => self.folder_answered(folder),
            Input::PromptsShown(screens) => self.prompts_shown(&screens),
            Input::Suspended(process, at) => self.suspended(process, at),
            Input::Continued(process, at) => self.continued(process, at),
            Input::StartupDialog { session, text, at } => {
                self.startup_dialog_read(&session, text, at)
            }
            Input::ScreenDialog { session, text, at } => {
                self.screen_dialog_read(&session, text, at)
            }
            Input::ScreenRead(id, shown, at) => self.screen_read(&id, shown, at),
            Input::Terms(request, terms) => self.terms_read(&request, &terms),
            Input::Remarked(id, remark) => self.remarked(&id, remark),
            Input::Gauged(id, gauges) => self.gauged(&id, gauges),
            Input::Surveyed(id, surroundings) => self.surveyed(&id, &surroundings),
            Input::PointsListed(server, points) => self.points_listed(&server, points),
        }
    }

    /// Ends a batch: does what has fallen due, and raises alerts for what is true now.
    pub fn settle(&mut self, now: Moment) -> Changes {
        self.now = now;
        while let Some((_, id)) = self.deadlines.first().filter(|(due, _)| *due <= now).cloned() {
            self.update_session(&id, |rules| rules.advance());
        }
        self.join_loops();
        self.announce_cut_offs();
        for id in self.touched.keys().cloned().collect::<Vec<_>>() {
            self.end_if_replaced_and_done(&id);
            self.hand_on_identity(&id);
            self.follow_point(&id);
            self.follow_activity(&id);
            self.announce(&id);
        }
        for (id, before) in std::mem::take(&mut self.touched) {
            match self.get(&id) {
                after if after == before.as_ref() => {}
                Some(_) => self.changes.sessions.push(id),
                None => self.changes.removed.push(id),
            }
        }
        self.just_removed = std::mem::take(&mut self.removing);
        std::mem::take(&mut self.changes)
    }

    /// The sessions that the last settled batch removed, as they were at the end.
    pub fn just_removed(&self) -> &[Session] {
        &self.just_removed
    }

    /// How many sessions this batch has refused so far.
    pub fn refused(&self) -> u64 {
        self.changes.refused
    }

    /// The sessions whose guessed project has been put right since the last call.
    pub fn take_corrected_projects(&mut self) -> Vec<CorrectedProject> {
        std::mem::take(&mut self.corrected_projects)
    }

    /// When [`Tracker::settle`] next has something to do.
    pub fn next_deadline(&self) -> Option<Moment> {
        self.deadlines.first().map(|(due, _)| *due)
    }

    pub fn set_policy(&mut self, policy: Policy, now: Moment) {
        self.policy = policy;
        self.now = now;
        for id in self.live_where(|tracked| !tracked.session.tasks.is_empty()) {
            self.update_session(&id, |rules| rules.review_hold(now));
        }
    }

    fn shares_pane(&self, agent: &Agent) -> bool {
        traits_of(&self.agent_traits, agent).shares_pane
    }

    pub fn get(&self, id: &SessionId) -> Option<&Session> {
        self.sessions.get(id).map(|tracked| &tracked.session)
    }

    /// Of several sessions that hold the conversation, the one that the person is likeliest to mean.
    pub fn by_key(&self, agent: &Agent, key: &str) -> Option<&Session> {
        self.holders(agent, key).map(|tracked| &tracked.session).max_by_key(|session| {
            (session.is_live(), session.is_listed(), session.pane().is_some(), session.changed_at)
        })
    }

    /// One of a session's last few turns.
    pub fn recent_turn(&self, id: &SessionId, turn: &TurnId) -> Option<&Turn> {
        let Tracked { session, evidence, .. } = self.sessions.get(id)?;
        session.turn.iter().chain(&evidence.earlier_turns.0).find(|it| it.id == *turn)
    }

    /// Whether the agent itself says that the person has a menu open.
    pub fn shows_menu(&self, id: &SessionId) -> bool {
        self.sessions.get(id).is_some_and(|tracked| tracked.evidence.shows_menu)
    }

    pub fn shown_in(&self, pane: &Pane) -> Option<&Session> {
        self.get(self.shown.get(pane)?)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values().map(|tracked| &tracked.session)
    }

    pub fn live_sessions(&self) -> impl Iterator<Item = &Session> {
        self.live.iter().filter_map(|id| self.get(id))
    }

    pub fn journal(&self, id: &SessionId) -> impl Iterator<Item = &Entry> {
        self.sessions.get(id).into_iter().flat_map(|tracked| tracked.journal.entries())
    }

    pub fn note_delivery(&mut self, id: &SessionId, kind: AlertKind, what: String, now: Moment) {
        if let Some(tracked) = self.sessions.get_mut(id) {
            tracked.journal.write(now, Source::Timer, Note::Delivery(kind, what));
        }
    }

    fn acknowledged(&mut self, id: &SessionId) {
        let meta = FactMeta::new(self.now, Source::Person);
        self.update_session(id, |rules| {
            rules.journaled(meta, "acknowledged", |rules| {
                rules.session.unread = None;
                rules.session.details.snoozed_until = None;
                rules.session.details.lost_prompts = None;
                if let Some(cut_off) = &mut rules.session.details.cut_off {
                    cut_off.seen = true;
                }
                for request in &mut rules.session.requests {
                    request.seen = true;
                }
            });
        });
    }

    fn mark_logged(&mut self, turns: &BTreeSet<TurnId>, logged: bool) {
        let marked = self
            .sessions()
            .filter(|session| session.last_turn().is_some_and(|turn| turns.contains(&turn.id)));
        for id in marked.map(|session| session.id.clone()).collect::<Vec<_>>() {
            self.update_session(&id, |rules| {
                let Session { turn, turn_before_housekeeping, .. } = &mut *rules.session;
                let both = turn.iter_mut().chain(turn_before_housekeeping);
                both.filter(|turn| turns.contains(&turn.id)).for_each(|turn| turn.logged = logged);
            });
        }
    }

    fn tracked_in(&self, pane: &Pane) -> Option<&Tracked> {
        self.sessions.get(self.shown.get(pane)?)
    }

    /// What a pane shows, unless that is a placeholder.
    fn conversation_in(&self, pane: &Pane) -> Option<&Tracked> {
        self.tracked_in(pane).filter(|tracked| !tracked.session.is_placeholder())
    }

    fn live_conversation_in(&self, pane: &Pane) -> Option<&Tracked> {
        self.conversation_in(pane).filter(|tracked| tracked.session.is_live())
    }

    fn live_where(&self, matches: impl Fn(&Tracked) -> bool) -> Vec<SessionId> {
        self.live.iter().filter(|id| self.sessions.get(id).is_some_and(&matches)).cloned().collect()
    }

    fn run_by(&self, process: ProcessId) -> impl Iterator<Item = &Session> {
        let from = self.by_process.range((process, SessionId(String::new()))..);
        from.take_while(move |(other, _)| *other == process).filter_map(|(_, id)| self.get(id))
    }

    /// The only way to change a session: it keeps the indexes and the batch in step.
    fn update_session(&mut self, id: &SessionId, change: impl FnOnce(&mut Rules)) {
        self.unindex(id);
        let Some(tracked) = self.sessions.get_mut(id) else { return };
        self.touched.entry(id.clone()).or_insert_with(|| Some(tracked.session.clone()));
        let mut changed_turns = Vec::new();
        change(&mut Rules::new(tracked, &self.policy, &mut self.rng, &mut changed_turns, self.now));
        self.changes.earlier_turns.extend(changed_turns.into_iter().map(|turn| (id.clone(), turn)));
        self.index(id);
    }

    fn insert(&mut self, session: Session) {
        let id = session.id.clone();
        self.touched.entry(id.clone()).or_insert(None);
        let traits = traits_of(&self.agent_traits, &session.agent);
        self.sessions.insert(id.clone(), Tracked::new(session, traits));
        self.index(&id);
    }

    fn remove(&mut self, id: &SessionId) {
        self.unindex(id);
        if let Some(tracked) = self.sessions.remove(id) {
            self.removing.push(tracked.session.clone());
            self.touched.entry(id.clone()).or_insert(Some(tracked.session));
        }
    }

    fn remove_where(&mut self, matches: impl Fn(&Session) -> bool) {
        let ids: Vec<_> = self.sessions().filter(|s| matches(s)).map(|s| s.id.clone()).collect();
        for id in &ids {
            self.remove(id);
        }
    }
}

fn traits_of(known: &BTreeMap<Agent, AgentTraits>, agent: &Agent) -> AgentTraits {
    known.get(agent).copied().unwrap_or(AgentTraits { shares_pane: true, ..AgentTraits::USUAL })
}
