//! `beacon-core`.

use std::collections::BTreeSet;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{Add, Sub};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{
    Activity, Agent, Alert, AlertId, AlertKind, Ask, Body, Call, Caption, Changes, Claim, Closure,
    Declaration, End, Entry, Fact, Failure, Folder, Format, Group, Hosting, Input, Listing,
    MAX_LIVE_SESSIONS, Moment, Names, NoPane, Note, Observation, Occupant, Origin, Outcome, Pane,
    PaneId, PaneInfo, Phase, Place, Policy, Process, ProcessId, Prompter, Proof, Request,
    RequestId, RequestKind, Seat, Server, Session, SessionId, Source, State, TargetError, Task,
    TaskKind, TitleRank, Titles, Tracker, Turn, TurnId, TurnKind, Unread, Verdict,
};

macro_rules! words {
    ($type:ident) => {
        let _: fn($type) -> &'static str = $type::word;
        let _: fn(&str) -> Option<$type> = $type::from_word;
    };
}

fn id() {
    implements!(SessionId: Clone, Debug, Display, Eq, Ord, Hash);
    let _: fn(String) -> SessionId = SessionId;
    implements!(TurnId: Clone, Debug, Display, Eq, Ord, Hash);
    let _: fn(String) -> TurnId = TurnId;
    implements!(RequestId: Clone, Debug, Display, Eq, Ord, Hash);
    let _: fn(String) -> RequestId = RequestId;
    implements!(AlertId: Clone, Debug, Display, Eq, Ord, Hash);
    let _: fn(String) -> AlertId = AlertId;
}

fn alert() {
    implements!(Alert: Clone, Debug, PartialEq, Eq);
    fields!(Alert {
        id: AlertId,
        session: SessionId,
        kind: AlertKind,
        request: Option<RequestId>,
        at: Moment,
    });
    let _: fn(&Alert, &Session) -> bool = Alert::is_true_of;
    implements!(AlertKind: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord);
    let _: [AlertKind; _] = [
        AlertKind::Start,
        AlertKind::Attention,
        AlertKind::Ready,
        AlertKind::Failed,
        AlertKind::Background,
    ];
    words!(AlertKind);
    implements!(Verdict: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Verdict; _] = [
        Verdict::Raised,
        Verdict::SwitchedOff,
        Verdict::Nested,
        Verdict::Demo,
        Verdict::Injected,
        Verdict::History,
        Verdict::Overtaken,
    ];
    words!(Verdict);
    implements!(Policy: Clone, Debug, PartialEq, Eq);
    fields!(Policy { alerts: BTreeSet<AlertKind>, shell_hold: Duration, history: Duration });
    implements!(Policy: Default);
}

fn journal() {
    implements!(Entry: Clone, Debug, PartialEq, Eq);
    fields!(Entry { at: Moment, source: Source, note: Note });
    implements!(Note: Clone, Debug, PartialEq, Eq);
    let _ =
        |what: &'static str, before: State, after: State| Note::Observed { what, before, after };
    let _: fn(PaneId, Proof) -> Note = Note::Seated;
    let _: fn(NoPane) -> Note = Note::Unseated;
    let _: fn(AlertKind, Verdict) -> Note = Note::Alert;
    let _: fn(AlertKind, String) -> Note = Note::Delivery;
}

fn observation() {
    implements!(Observation: Clone, Debug, PartialEq);
    fields!(Observation {
        at: Moment,
        source: Source,
        agent: Agent,
        key: String,
        turn_key: Option<String>,
        subagent: Option<String>,
        folder: Option<Folder>,
        log: Option<PathBuf>,
        origin: Option<Origin>,
        fact: Fact,
    });
    let _: fn(Moment, Source, Agent, &str, Fact) -> Observation = Observation::new;
    implements!(Fact: Clone, Debug, PartialEq);
    let _: [Fact; _] = [
        Fact::Opened,
        Fact::Queued,
        Fact::Unqueued,
        Fact::Resumed,
        Fact::ChoreStarted,
        Fact::ChoreFinished,
        Fact::StepFinished,
        Fact::Interrupted,
        Fact::StillResting,
    ];
    let _: fn(Closure) -> Fact = Fact::Closed;
    let _ = |by: Prompter, text: Option<String>| Fact::Prompted { by, text };
    let _: fn(Call) -> Fact = Fact::CallStarted;
    let _: fn(Call) -> Fact = Fact::CallFinished;
    let _: fn(Call, Ask) -> Fact = Fact::MayAsk;
    let _: fn(Call, Ask) -> Fact = Fact::Asked;
    let _: fn(bool) -> Fact = Fact::AutoReview;
    let _: fn(Ask) -> Fact = Fact::Proposed;
    let _ = |tasks: Option<Vec<Task>>, again: bool| Fact::Stopping { tasks, again };
    let _ = |subagents: Option<u32>| Fact::Stopped { subagents };
    let _: fn(Failure) -> Fact = Fact::Failed;
    let _: fn(Task) -> Fact = Fact::TaskStarted;
    let _ = |id: String, wakes: bool| Fact::TaskEnded { id, wakes };
    let _: fn(Activity) -> Fact = Fact::Activity;
    let _: fn(Ask) -> Fact = Fact::StillAsking;
    let _: fn(TitleRank, String) -> Fact = Fact::Titled;
    let _: fn(Declaration) -> Fact = Fact::Declared;
    let _ = |job: String| Fact::Parked { job };
    implements!(Declaration: Clone, Debug, PartialEq);
    let _: [Declaration; _] = [Declaration::Working, Declaration::Ready];
    let _: fn(Ask) -> Declaration = Declaration::Asking;
    let _: fn(Failure) -> Declaration = Declaration::Failed;
    let _: fn(&Fact) -> &'static str = Fact::name;
    implements!(Agent: Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash);
    let _: [Agent; _] = [Agent::Claude, Agent::Codex];
    let _: fn(String) -> Agent = Agent::Custom;
    let _: fn(&str) -> Agent = Agent::named;
    let _: fn(&Agent) -> &str = Agent::name;
    implements!(Source: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord);
    let _: [Source; _] = [
        Source::Hook,
        Source::Notify,
        Source::StatusFile,
        Source::Log,
        Source::Index,
        Source::Title,
        Source::Process,
        Source::Tmux,
        Source::Timer,
        Source::Person,
    ];
    words!(Source);
    implements!(Activity: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Activity; _] = [Activity::Busy, Activity::Waiting, Activity::Shells, Activity::Resting];
    implements!(Prompter: Clone, Debug, PartialEq, Eq);
    let _: [Prompter; _] = [Prompter::Person, Prompter::Machine];
    let _: fn(Option<String>) -> Prompter = Prompter::Task;
    implements!(Closure: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Closure; _] = [Closure::Exited, Closure::Replaced];
    implements!(Call: Clone, Debug, Default, PartialEq, Eq);
    fields!(Call { id: Option<String>, fingerprint: Option<u64> });
    let _: fn(&str) -> Call = Call::with_id;
    implements!(TitleRank: Clone, Copy, Debug, PartialEq, Eq);
    let _: [TitleRank; _] = [TitleRank::FirstPrompt, TitleRank::Agent, TitleRank::Person];
    implements!(Folder: Clone, Debug, PartialEq, Eq);
    fields!(Folder { cwd: String, project: String });
    implements!(Origin: Clone, Debug, Default, PartialEq, Eq);
    fields!(Origin { process: Option<Process>, hosting: Hosting, claim: Option<Claim> });
    implements!(Hosting: Clone, Copy, Debug, Default, PartialEq, Eq);
    let _: [Hosting; _] = [Hosting::Own, Hosting::Nested, Hosting::Shared, Hosting::Service];
    words!(Hosting);
    // A released program may match on it with no other arm.
    let _ = |agent: Agent| match agent {
        Agent::Claude | Agent::Codex | Agent::Custom(_) => {}
    };
}

fn pane() {
    implements!(ProcessId: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash);
    fields!(ProcessId { pid: u32, stamp: u64 });
    implements!(Process: Clone, Copy, Debug, PartialEq, Eq);
    fields!(Process { id: ProcessId, launched_at: Moment });
    implements!(Server: Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash);
    fields!(Server { socket: PathBuf, process: ProcessId });
    implements!(PaneId: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash);
    let _: fn(u32) -> PaneId = PaneId;
    let _: fn(&str) -> Option<PaneId> = PaneId::parse;
    implements!(Pane: Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash);
    fields!(Pane { server: Server, id: PaneId });
    implements!(Place: Clone, Debug, Default, PartialEq, Eq);
    fields!(Place { session: String, window: String });
    implements!(Claim: Clone, Debug, PartialEq, Eq);
    let _: fn(Pane) -> Claim = Claim::Stated;
    let _ = |server: Server, ancestors: Vec<u32>, tty: Option<u64>| Claim::Inherited {
        server,
        ancestors,
        tty,
    };
    let _: fn(&Claim) -> &Server = Claim::server;
    implements!(Listing: Clone, Debug, PartialEq);
    fields!(Listing { server: Server, at: Moment, panes: Vec<PaneInfo> });
    implements!(PaneInfo: Clone, Debug, PartialEq);
    fields!(PaneInfo {
        id: PaneId,
        root: u32,
        tty: Option<u64>,
        place: Place,
        occupant: Option<Occupant>,
    });
    implements!(Occupant: Clone, Debug, PartialEq);
    fields!(Occupant {
        agent: Agent,
        process: Process,
        is_wrapper: bool,
        folder: Option<Folder>,
        caption: Option<Caption>,
        shows_plan: Option<bool>,
    });
    implements!(Caption: Clone, Debug, PartialEq, Eq);
    fields!(Caption { activity: Activity, key_prefix: Option<String>, name: Option<String> });
    let _: fn(&Caption, &str) -> bool = Caption::names;
    implements!(Seat: Clone, Debug, PartialEq, Eq);
    let _ = |pane: Pane, proof: Proof, place: Place| Seat::In { pane, proof, place };
    let _: fn(NoPane) -> Seat = Seat::None;
    implements!(Proof: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Proof; _] = [
        Proof::Stated,
        Proof::Ancestry,
        Proof::Terminal,
        Proof::Foreground,
        Proof::TitleKey,
        Proof::TitleName,
        Proof::TitleTiming,
    ];
    words!(Proof);
    implements!(NoPane: Clone, Copy, Debug, PartialEq, Eq);
    let _: [NoPane; _] = [
        NoPane::OutsideTmux,
        NoPane::Unchecked,
        NoPane::Disproved,
        NoPane::Unproved,
        NoPane::Ambiguous,
        NoPane::Gone,
        NoPane::Superseded,
        NoPane::Nested,
        NoPane::Demo,
    ];
    words!(NoPane);
    implements!(PaneId: Display);
}

fn request() {
    implements!(Request: Clone, Debug, PartialEq);
    fields!(Request {
        id: RequestId,
        ask: Ask,
        call: Call,
        subagent: Option<String>,
        asked_at: Moment,
        seen: bool,
        announced: bool,
        dismissed: bool,
    });
    implements!(Ask: Clone, Debug, PartialEq);
    fields!(Ask {
        kind: RequestKind,
        tool: Option<String>,
        summary: Option<String>,
        body: Option<Body>,
        ticket: Option<String>,
    });
    let _: fn(RequestKind) -> Ask = Ask::unknown;
    implements!(Body: Clone, Debug, PartialEq);
    fields!(Body { format: Format, text: Arc<str>, whole: bool });
    implements!(Format: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Format; _] = [Format::Text, Format::Command, Format::Diff];
    implements!(RequestKind: Clone, Copy, Debug, PartialEq, Eq);
    let _: [RequestKind; _] = [RequestKind::Permission, RequestKind::Question, RequestKind::Plan];
    words!(RequestKind);
}

fn session() {
    implements!(Session: Clone, Debug, PartialEq);
    fields!(Session {
        id: SessionId,
        agent: Agent,
        key: Option<String>,
        folder: Option<Folder>,
        log: Option<PathBuf>,
        titles: Titles,
        hosting: Hosting,
        process: Option<ProcessId>,
        viewer: Option<ProcessId>,
        seat: Seat,
        turn: Option<Turn>,
        requests: Vec<Request>,
        tasks: Vec<Task>,
        unread: Option<Unread>,
        created_at: Moment,
        changed_at: Moment,
        cleared_at: Moment,
        ended_at: Option<Moment>,
    });
    let _: fn(&Session) -> State = Session::state;
    let _: fn(&Session) -> Group = Session::group;
    let _: fn(&Session) -> bool = Session::is_unread;
    let _: fn(&Session) -> bool = Session::is_listed;
    let _: fn(&Session) -> bool = Session::is_live;
    let _ = |this: &Session| {
        let _: Vec<ProcessId> = Session::processes(this).collect();
    };
    let _: fn(&Session) -> bool = Session::is_demo;
    let _: fn(&Session) -> Option<&Pane> = Session::pane;
    let _: fn(&Session) -> &str = Session::project;
    let _: fn(&Session) -> Option<&Turn> = Session::open_turn;
    implements!(State: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord);
    let _: [State; _] = [
        State::Idle,
        State::Working,
        State::Attention,
        State::Background,
        State::Ready,
        State::Failed,
        State::Interrupted,
        State::Ended,
    ];
    words!(State);
    implements!(Group: Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord);
    let _: [Group; _] = [Group::NeedsAttention, Group::Ready, Group::Running, Group::Recent];
    implements!(Unread: Clone, Copy, Debug, PartialEq, Eq);
    fields!(Unread { outcome: Outcome, at: Moment });
    implements!(Task: Clone, Debug, PartialEq, Eq);
    fields!(Task { id: String, kind: TaskKind });
    implements!(TaskKind: Clone, Copy, Debug, PartialEq, Eq);
    let _: [TaskKind; _] = [TaskKind::Subagent, TaskKind::Shell];
    words!(TaskKind);
    implements!(Titles: Clone, Debug, Default, PartialEq, Eq);
    fields!(Titles {
        person: Option<String>,
        agent: Option<String>,
        first_prompt: Option<String>,
    });
    let _: fn(&Titles) -> Option<&str> = Titles::best;
    let _: fn(&mut Titles, TitleRank, &str) = Titles::set;
}

fn time() {
    implements!(Moment: Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash);
    let _: fn(i64) -> Moment = Moment;
    let _: fn(Moment, Moment) -> Duration = Moment::since;
    implements!(Moment: Add<Duration, Output = Moment>, Sub<Duration, Output = Moment>);
}

fn turn() {
    implements!(Turn: Clone, Debug, PartialEq);
    fields!(Turn {
        id: TurnId,
        kind: TurnKind,
        keys: Vec<String>,
        started_at: Moment,
        phase: Phase,
        waited: Duration,
        asleep: Duration,
        logged: bool,
    });
    let _: fn(&Turn) -> Option<&End> = Turn::end;
    let _: fn(&Turn) -> bool = Turn::is_open;
    let _: fn(&Turn, Moment) -> Duration = Turn::duration;
    implements!(TurnKind: Clone, Copy, Debug, PartialEq, Eq);
    let _: [TurnKind; _] =
        [TurnKind::Prompted, TurnKind::Injected, TurnKind::Chore, TurnKind::Unseen];
    words!(TurnKind);
    implements!(Phase: Clone, Debug, PartialEq);
    let _: [Phase; _] = [Phase::Working];
    let _: fn(End) -> Phase = Phase::Closing;
    let _ = |since: Moment| Phase::Held { since };
    let _: fn(End) -> Phase = Phase::Done;
    implements!(End: Clone, Debug, PartialEq);
    fields!(End { outcome: Outcome, at: Moment, failure: Option<Failure>, presumed: bool });
    implements!(Outcome: Clone, Copy, Debug, PartialEq, Eq);
    let _: [Outcome; _] = [Outcome::Ready, Outcome::Failed, Outcome::Interrupted, Outcome::Ended];
    words!(Outcome);
    implements!(Failure: Clone, Debug, PartialEq, Eq);
    fields!(Failure { reason: String, message: Option<String> });
}

fn tracker() {
    let _: usize = MAX_LIVE_SESSIONS;
    implements!(Input: Clone, Debug, PartialEq);
    let _: [Input; _] = [Input::ClearDemo, Input::Sweep];
    let _: fn(Box<Observation>) -> Input = Input::Observed;
    let _: fn(Box<Observation>) -> Input = Input::Demo;
    let _: fn(Listing) -> Input = Input::Listed;
    let _: fn(ProcessId, Moment) -> Input = Input::Exited;
    let _: fn(Moment) -> Input = Input::Rebooted;
    let _: fn(SessionId) -> Input = Input::Acknowledged;
    let _: fn(RequestId) -> Input = Input::Dismissed;
    let _: fn(String) -> Input = Input::Released;
    let _: fn(Duration) -> Input = Input::Slept;
    let _: fn(i64) -> Input = Input::ClockStepped;
    let _: fn(BTreeSet<TurnId>, bool) -> Input = Input::Logged;
    implements!(Changes: Debug, Default, PartialEq);
    fields!(Changes {
        sessions: Vec<SessionId>,
        removed: Vec<SessionId>,
        earlier_turns: Vec<(SessionId, Turn)>,
        alerts: Vec<Alert>,
        refused: u64,
    });
    implements!(Tracker: Debug);
    let _: fn(Policy, u64, Vec<Session>, Moment) -> Tracker = Tracker::new;
    let _: fn(&mut Tracker, Input, Moment) = Tracker::apply;
    let _: fn(&mut Tracker, Moment) -> Changes = Tracker::settle;
    let _: fn(&Tracker) -> u64 = Tracker::refused;
    let _: fn(&Tracker) -> Option<Moment> = Tracker::next_deadline;
    let _: fn(&mut Tracker, Policy, Moment) = Tracker::set_policy;
    let _: for<'a> fn(&'a Tracker, &SessionId) -> Option<&'a Session> = Tracker::get;
    let _: for<'a> fn(&'a Tracker, &Agent, &str) -> Option<&'a Session> = Tracker::by_key;
    let _: for<'a> fn(&'a Tracker, &Pane) -> Option<&'a Session> = Tracker::shown_in;
    let _ = |this: &Tracker| {
        let _: Vec<&Session> = Tracker::sessions(this).collect();
    };
    let _ = |this: &Tracker| {
        let _: Vec<&Session> = Tracker::live_sessions(this).collect();
    };
    let _ = |this: &Tracker, id: &SessionId| {
        let _: Vec<&Entry> = Tracker::journal(this, id).collect();
    };
    let _: fn(&mut Tracker, &SessionId, AlertKind, String, Moment) = Tracker::note_delivery;
    let _: fn(&Tracker, Moment) -> Option<Duration> = Tracker::title_interval;
    let _: fn(&Tracker) -> Vec<Pane> = Tracker::plan_panes;
    let _ = |this: &Tracker| {
        let _: Vec<(&Session, &Request)> = Tracker::requests(this).collect();
    };
    let _: for<'a> fn(&'a Tracker, &RequestId) -> Option<(&'a Session, &'a Request)> =
        Tracker::request;
    let _: fn(&Tracker) -> BTreeSet<Server> = Tracker::servers;
    let _: fn(&Tracker) -> bool = Tracker::awaits_listing;
    let _: fn(&Tracker, &Pane) -> bool = Tracker::has_pane;
    implements!(TargetError: Debug, PartialEq, Eq);
    let _: [TargetError; _] = [TargetError::NotFound];
    let _: fn(Vec<SessionId>) -> TargetError = TargetError::Ambiguous;
    let _: fn(&Tracker, &str, Option<&Path>, &[Names]) -> Result<SessionId, TargetError> =
        Tracker::resolve;
    implements!(Names<'static>: Clone, Copy, Debug);
    fields!(Names<'static> {
        id: &'static str,
        key: Option<&'static str>,
        project: &'static str,
        pane: Option<(PaneId, &'static Path)>,
        host: Option<&'static str>,
        is_listed: bool,
    });
}
