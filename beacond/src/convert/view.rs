//! The core's types as the API shows them.

use beacon_core::{
    AlertKind, Ask, Binding, DiffSize, Entry, Format, Group, Hosting, Moment, NoPane, Note,
    Outcome, Proof, Request, RequestKind, Session, State, Tracker, Turn,
};
use beacon_proto::{time, v1};
use beacon_system::text;

use super::{blindness, work};

pub fn session(session: &Session) -> v1::Session {
    let (pane, code, description) = match &session.binding {
        Binding::In { pane, proof, names } => {
            let pane = v1::Pane {
                socket: pane.server.socket.to_string_lossy().into_owned(),
                id: pane.id.to_string(),
                session: names.session.clone(),
                window: names.window.clone(),
                server_pid: pane.server.process.pid,
            };
            let description = match (proof, session.hosting) {
                (Proof::Foreground, Hosting::Shared) => "the pane's screen showed its prompt",
                _ => proved_by(*proof),
            };
            (Some(pane), proof.word(), description.to_owned())
        }
        Binding::None(why @ NoPane::Unproved) if session.hosting == Hosting::Service => {
            (None, why.word(), in_the_background(session))
        }
        Binding::None(why) => (None, why.word(), no_pane(*why).to_owned()),
    };
    let group = match session.group() {
        Group::NeedsAttention => v1::Group::NeedsAttention,
        Group::Ready => v1::Group::Ready,
        Group::Running => v1::Group::Running,
        Group::Recent => v1::Group::Recent,
    };
    let details = &session.details;
    let in_terminal = session.plain_terminal().map(|terminal| v1::Place {
        kind: v1::PlaceKind::Terminal.into(),
        description: format!("{} {}", terminal.name, terminal.device.trim_start_matches("/dev/")),
    });
    let unread = session.unread.filter(|_| !session.is_snoozed());
    v1::Session {
        id: session.id.0.clone(),
        agent: session.agent.name().to_owned(),
        session_id: session.key.clone(),
        host: None,
        state: state(session.state()).into(),
        group: group.into(),
        unread: session.is_unread() && !session.is_snoozed(),
        project: session.project().to_owned(),
        cwd: session.folder.as_ref().map(|folder| folder.cwd.clone()),
        title: session.titles.best().map(str::to_owned),
        place: pane.as_ref().map(v1::Place::of_pane).or(in_terminal),
        pane,
        binding: Some(v1::Binding { code: code.to_owned(), description }),
        turn: session.open_turn().or(session.last_turn()).map(turn),
        requests: session.requests.iter().map(|asked| request(session, asked)).collect(),
        background_tasks: session.tasks.len() as u32,
        change_time: stamp(session.changed_at),
        demo: session.is_demo() || session.is_selftest(),
        nested: session.hosting == Hosting::Nested,
        unreachable_time: None,
        unread_outcome: unread.map(|unread| outcome(unread.outcome)).unwrap_or_default().into(),
        unread_time: unread.and_then(|unread| stamp(unread.at)),
        label: session.label(),
        branch: details.checkout.branch.clone(),
        changes: details.changes.map(|DiffSize { files, added, removed }| v1::Changes {
            files,
            added,
            removed,
        }),
        parent: details.identity.parent.clone().map(|id| id.0),
        snooze_end_time: details.snoozed_until.and_then(stamp),
        first_id: details.identity.first_id.clone().map(|id| id.0),
        model: details.gauges.model.clone(),
        context: details.gauges.context_used.map(|used| v1::Context {
            used,
            size: details.gauges.context_size.or(details.context_size),
        }),
        quotas: details.gauges.quotas.iter().map(quota).collect(),
        limit: details
            .limit
            .map(|limit| v1::Limit { end_time: stamp(limit.until), over: limit.is_over }),
        queued: Some(details.queued),
        lost_prompts: details
            .lost_prompts
            .map(|lost| v1::LostPrompts { count: lost.count, time: stamp(lost.at) }),
        activity: details
            .activity
            .clone()
            .map(|it| v1::ToolUse { tool: it.tool, argument: it.argument }),
        blind: blindness::cause(session),
        work: details.surroundings.work.as_ref().map(work::work),
        check: details.checks.last.as_ref().map(work::check),
        checking: session.is_being_checked(),
        collisions: details.surroundings.collisions.iter().map(work::collision).collect(),
        cut_off: details.cut_off.map(|it| v1::CutOff {
            time: stamp(it.at),
            mid_turn: it.was_in_turn,
            together: it.announces,
        }),
    }
}

fn quota(quota: &beacon_core::Quota) -> v1::Quota {
    v1::Quota {
        used_percent: quota.used_percent,
        period: quota.period.and_then(time::span),
        reset_time: quota.resets_at.and_then(stamp),
        read_time: stamp(quota.read_at),
    }
}

fn in_the_background(session: &Session) -> String {
    match beacon_agents::profile(session.agent.name()).and_then(|profile| profile.service_command) {
        Some(command) => format!("it runs in the background; `{command}` opens it"),
        None => "it runs in the background".to_owned(),
    }
}

pub fn turn(turn: &Turn) -> v1::Turn {
    let end = turn.end();
    v1::Turn {
        id: turn.id.0.clone(),
        start_time: stamp(turn.started_at),
        end_time: end.and_then(|end| stamp(end.at)),
        outcome: end.map(|end| outcome(end.outcome)).unwrap_or_default().into(),
        duration: end.and_then(|end| time::span(turn.duration(end.at))),
        waited: time::span(turn.waited),
        asleep: time::span(turn.asleep),
        logged: turn.logged,
        failure: (end.and_then(|end| end.failure.clone()))
            .map(|failure| v1::Failure { reason: failure.reason, message: failure.message }),
    }
}

fn outcome(outcome: Outcome) -> v1::Outcome {
    match outcome {
        Outcome::Ready => v1::Outcome::Ready,
        Outcome::Failed => v1::Outcome::Failed,
        Outcome::Interrupted => v1::Outcome::Interrupted,
        Outcome::Ended => v1::Outcome::Ended,
    }
}

fn request(session: &Session, request: &Request) -> v1::Request {
    v1::Request {
        id: request.id.0.clone(),
        ask: Some(ask(&request.ask)),
        ask_time: stamp(request.asked_at),
        seen: request.seen || session.is_snoozed(),
        dismissed: request.dismissed || session.is_snoozed(),
        answer_route: answer_route(session, request).into(),
    }
}

/// Only a request whose whole text can be shown is answered from outside its pane.
pub fn answer_route(session: &Session, request: &Request) -> v1::AnswerRoute {
    let ask = &request.ask;
    let can_press = |screen: &dyn beacon_agents::seam::Screen| match ask.kind {
        RequestKind::Permission => screen.answers_by_key(request),
        RequestKind::Question | RequestKind::Plan => screen.menu().is_some(),
    };
    let is_known = ask.kind != RequestKind::Question || !ask.questions.is_empty();
    match ask.body.as_ref().filter(|body| body.whole && is_known) {
        Some(_) if ask.held_hook_id.is_some() => v1::AnswerRoute::Hook,
        Some(_)
            if beacon_agents::screen(&session.agent).is_some_and(can_press)
                && session.pane().is_some() =>
        {
            v1::AnswerRoute::Keys
        }
        _ => v1::AnswerRoute::Unspecified,
    }
}

fn ask(ask: &Ask) -> v1::Ask {
    let kind = match ask.kind {
        RequestKind::Permission => v1::RequestKind::Permission,
        RequestKind::Question => v1::RequestKind::Question,
        RequestKind::Plan => v1::RequestKind::Plan,
    };
    let body = ask.body.as_ref().map(|body| {
        let format = match body.format {
            Format::Text => v1::Format::Text,
            Format::Command => v1::Format::Command,
            Format::Diff => v1::Format::Diff,
        };
        v1::Body {
            format: format.into(),
            text: body.subject().to_owned(),
            cut: !body.whole,
            terms: body.terms().map(str::to_owned).collect(),
        }
    });
    let question = |question: &beacon_core::Question| v1::Question {
        text: question.text.clone(),
        header: question.header.clone(),
        multiple: question.multiple,
        options: (question.options.iter().cloned())
            .map(|option| v1::QuestionOption {
                label: option.label,
                description: option.description,
            })
            .collect(),
    };
    let questions = ask.questions.iter().map(question).collect();
    v1::Ask {
        kind: kind.into(),
        tool: ask.tool.clone(),
        summary: ask.summary.clone(),
        body,
        questions,
    }
}

pub fn entry(entry: &Entry) -> v1::JournalEntry {
    let description = match &entry.note {
        Note::Observed { what, .. } => (*what).to_owned(),
        Note::Bound(pane, proof) => format!("in pane {pane}: {}", proved_by(*proof)),
        Note::Unbound(why) => format!("no pane: {}", no_pane(*why)),
        Note::Alert(kind, verdict) => format!("{} alert {}", kind.word(), verdict.word()),
        Note::Delivery(kind, what) => format!("{} alert: {what}", kind.word()),
    };
    let (before, after) = match entry.note {
        Note::Observed { before, after, .. } => (state(before), state(after)),
        _ => Default::default(),
    };
    v1::JournalEntry {
        time: stamp(entry.at),
        source: entry.source.word().to_owned(),
        description,
        state_before: before.into(),
        state_after: after.into(),
    }
}

pub fn alert_kind(kind: v1::AlertKind) -> Option<AlertKind> {
    AlertKind::from_word(&kind.word())
}

pub fn stamp(at: Moment) -> Option<prost_types::Timestamp> {
    Some(time::timestamp(at.0))
}

pub fn state(state: State) -> v1::State {
    match state {
        State::Idle => v1::State::Idle,
        State::Working => v1::State::Working,
        State::Attention => v1::State::Attention,
        State::Background => v1::State::Background,
        State::Ready => v1::State::Ready,
        State::Failed => v1::State::Failed,
        State::Interrupted => v1::State::Interrupted,
        State::Ended => v1::State::Ended,
    }
}

fn proved_by(proof: Proof) -> &'static str {
    match proof {
        Proof::Stated => "the pane was named with --pane",
        Proof::Ancestry => "the agent descends from the pane's process",
        Proof::Terminal => "the agent runs on the pane's terminal",
        Proof::Foreground => "the agent is in the pane's foreground",
        Proof::TitleKey => "the pane's title holds the conversation's id",
        Proof::TitleName => "the pane's title holds the conversation's name",
        Proof::TitleTiming => {
            "the only new turn in its folder began as the pane's title started to spin"
        }
    }
}

pub fn no_pane(why: NoPane) -> &'static str {
    match why {
        NoPane::OutsideAnyPlace => "it runs outside tmux",
        NoPane::Unchecked => "its tmux server has not answered yet",
        NoPane::Disproved => "it has tmux's variables, but does not run in that server's panes",
        NoPane::Unproved => "no pane's process or title leads to it",
        NoPane::Ambiguous => "several conversations or panes share its name; /rename settles it",
        NoPane::Gone => "its pane no longer exists",
        NoPane::Superseded => "its pane shows another session now",
        NoPane::Nested => "another agent runs it",
        NoPane::Demo => "it is a demo record",
    }
}

/// Says so if conversations that only a title could place have no pane.
pub fn title_findings(tracker: &Tracker) -> Vec<v1::Finding> {
    let finding = |screen: &&dyn beacon_agents::seam::Screen| {
        let advice = screen.title_advice()?;
        let agent = screen.profile().name;
        let is_unplaced = |session: &&Session| {
            session.agent.name() == agent
                && matches!(session.binding, Binding::None(NoPane::Unproved | NoPane::Ambiguous))
        };
        let number = tracker.live_sessions().filter(is_unplaced).count();
        let message = format!(
            "no pane title leads to {}, so Beacon cannot jump there",
            text::count(number, "session")
        );
        (number > 0).then(|| v1::Finding::notice(agent, message).with_fix(advice))
    };
    beacon_agents::SCREENS.iter().filter_map(finding).collect()
}
