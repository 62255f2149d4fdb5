//! Turns the API's events into the core's observations.

use beacon_agents::kit::facts::{ask, failure, prompt, tool_use};
use beacon_agents::kit::limits;
use beacon_core::{
    Ask, Call, Claim, Closure, Declaration, Fact, Folder, Hosting, Moment, Observation, Origin,
    Pane, PaneId, Process, ProcessId, Quota, RequestKind, Server, Source, Task, TaskKind,
    TitleRank,
};
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{self, Certainty, Signal};
use beacon_proto::{asks, time};

const MAX_QUOTAS: usize = 8;

/// `launched_at` gives the time that a process's start stamp stands for.
pub fn observations(
    event: &v1::Event,
    at: Moment,
    folder: Option<Folder>,
    launched_at: impl Fn(u64) -> Moment,
) -> Vec<Observation> {
    let source = if event.channel() == v1::Channel::Notify { Source::Notify } else { Source::Hook };
    let mut origin = event.origin.as_ref().map(|wire| origin(wire, &launched_at));
    if let Some(origin) = origin.as_mut().filter(|_| is_a_tools_report(event)) {
        origin.process = None;
    }
    let facts = event.facts.iter().filter_map(|wire| fact(wire.kind.as_ref()?));
    let facts = facts.flat_map(|fact| limits::before(&fact, at).into_iter().chain([fact]));
    let is_own = event.subagent_id.is_none() && !event.facts.is_empty();
    let size = event.context_size.filter(|_| is_own).map(Fact::ContextSize);
    let marks = event.origin.iter().filter(|_| !event.facts.is_empty()).flat_map(|origin| {
        [origin.quiet.then_some(Fact::Quiet), origin.headless.then_some(Fact::Headless)]
    });
    let observation = |fact| Observation {
        turn_key: event.turn_id.clone(),
        subagent: event.subagent_id.clone(),
        folder: folder.clone(),
        log: event.log_path.as_ref().map(Into::into),
        origin: origin.clone(),
        ..Observation::new(at, source, beacon_agents::named(&event.agent), &event.session_id, fact)
    };
    facts.chain(marks.flatten()).chain(size).chain(figures(event, at)).map(observation).collect()
}

/// What an event tells besides its facts, none of which changes a state.
fn figures(event: &v1::Event, at: Moment) -> impl Iterator<Item = Fact> {
    let quota = |quota: &v1::Quota| Quota {
        used_percent: quota.used_percent.min(100),
        period: time::duration(quota.period),
        resets_at: quota.reset_time.map(|stamp| Moment(time::ms(stamp))),
        read_at: at,
    };
    let quotas = Vec::from_iter(event.quotas.iter().take(MAX_QUOTAS).map(quota));
    let tool = event.tool_use.clone().filter(|_| event.subagent_id.is_none()).map(tool_use);
    [
        tool,
        event.spent_micro_usd.map(Fact::Spent),
        (!quotas.is_empty()).then_some(Fact::Quotas(quotas)),
    ]
    .into_iter()
    .flatten()
}

/// A tool may have several sessions in one process. One that reports under a built-in agent's name
/// is still a tool, and must not be taken for that agent's process.
fn is_a_tools_report(event: &v1::Event) -> bool {
    let is_declaration = |fact: &v1::Fact| matches!(fact.kind, Some(Kind::Declaration(_)));
    beacon_agents::profile(beacon_agents::named(&event.agent).name()).is_some()
        && event.facts.iter().any(is_declaration)
}

pub fn origin(origin: &v1::Origin, launched_at: impl Fn(u64) -> Moment) -> Origin {
    let id = |process: v1::Process| ProcessId { pid: process.pid, stamp: process.stamp };
    let hosting = match origin.hosting() {
        v1::Hosting::Unspecified | v1::Hosting::Own => Hosting::Own,
        v1::Hosting::Nested => Hosting::Nested,
        v1::Hosting::Shared => Hosting::Shared,
        v1::Hosting::Service => Hosting::Service,
    };
    let claim = origin.route.as_ref().and_then(|route| {
        let process = id(route.server.filter(|server| server.stamp != 0)?);
        let server = Server { socket: route.socket.clone().into(), process };
        match route.pane {
            Some(pane) => Some(Claim::Stated(Pane { server, id: PaneId(pane) })),
            // A server's ancestors lead to the pane that happened to start it.
            None if hosting != Hosting::Own => None,
            // The spool of release 0.1.0 has these only in the route.
            None => Some(Claim::Inherited {
                server,
                ancestors: if origin.ancestors.is_empty() {
                    &route.ancestors
                } else {
                    &origin.ancestors
                }
                .clone(),
                tty: origin.tty.or(route.tty),
            }),
        }
    });
    let process = origin
        .process
        .map(|process| Process { id: id(process), launched_at: launched_at(process.stamp) });
    Origin { process, hosting, claim, is_guest: false }
}

fn fact(kind: &Kind) -> Option<Fact> {
    Some(match kind {
        Kind::Signal(signal) => match Signal::try_from(*signal).ok()? {
            Signal::Unspecified => return None,
            Signal::Opened => Fact::Opened,
            Signal::Exited => Fact::Closed(Closure::Exited),
            Signal::Replaced => Fact::Closed(Closure::Replaced),
            Signal::Working => Fact::Resumed,
            Signal::ChoreStarted => Fact::HousekeepingStarted,
            Signal::ChoreFinished => Fact::HousekeepingFinished,
            Signal::StepFinished => Fact::StepFinished,
            Signal::Stopped => Fact::Stopped { subagents: None },
            Signal::Interrupted => Fact::Interrupted,
            Signal::StillResting => Fact::StillResting,
            Signal::Scheduled => Fact::Scheduled,
        },
        Kind::Prompt(wire) => prompt(wire.clone()),
        Kind::CallStarted(wire) => Fact::CallStarted(call(wire)),
        Kind::CallFinished(wire) => Fact::CallFinished(call(wire)),
        Kind::Asking(asking) => {
            let call = asking.call.as_ref().map(call).unwrap_or_default();
            let ask = ask(asking.ask.clone().unwrap_or_default());
            match asking.certainty() {
                Certainty::Unspecified | Certainty::Certain => Fact::Asked(call, ask),
                Certainty::Possible => Fact::MayAsk(call, ask),
                Certainty::Imminent => Fact::SoonAsks(call, ask),
                Certainty::Reminder => Fact::StillAsking(ask),
            }
        }
        Kind::RelayableCall(wire) => {
            Fact::RelayableCall(call(wire.call.as_ref()?), ask(wire.ask.clone()?))
        }
        Kind::RelayedRequest(wire) => Fact::RelayedRequest(ask(wire.clone())),
        Kind::TeammateWoken(id) => Fact::TeammateWoken(id.clone()),
        Kind::Stop(stop) => Fact::Stopping {
            tasks: stop.running.as_ref().map(|list| list.tasks.iter().map(task).collect()),
            again: stop.again,
        },
        Kind::Failure(wire) => Fact::Failed(failure(&wire.reason, wire.message.as_deref())),
        Kind::TaskStarted(wire) => Fact::TaskStarted(task(wire)),
        Kind::TaskEnded(end) => Fact::TaskEnded { id: end.id.clone(), wakes: end.wakes },
        Kind::Title(title) => Fact::Titled(TitleRank::Person, title.clone()),
        Kind::GeneratedTitle(title) => Fact::Titled(TitleRank::Agent, title.clone()),
        Kind::Declaration(wire) => Fact::Declared(match wire.state() {
            v1::State::Working => Declaration::Working,
            v1::State::Ready => Declaration::Ready,
            v1::State::Failed => Declaration::Failed(failure("error", wire.message.as_deref())),
            v1::State::Attention => Declaration::Asking(wire.message.as_deref().map_or(
                Ask::unknown(RequestKind::Question),
                |message| {
                    ask(asks::ask(
                        v1::RequestKind::Question,
                        None,
                        message,
                        v1::Format::Text,
                        message,
                    ))
                },
            )),
            _ => return None,
        }),
    })
}

fn call(call: &v1::Call) -> Call {
    Call { id: call.id.clone(), fingerprint: call.fingerprint }
}

fn task(task: &v1::Task) -> Task {
    let kind = match task.kind() {
        v1::TaskKind::Unspecified | v1::TaskKind::Shell => TaskKind::Shell,
        v1::TaskKind::Subagent => TaskKind::Subagent,
        v1::TaskKind::Teammate => TaskKind::Teammate,
        v1::TaskKind::Watch => TaskKind::Watch,
        v1::TaskKind::Job => TaskKind::Job,
    };
    Task { id: task.id.clone(), kind }
}
