//! The JSON form of a session, for `--json` and the alert command. Fields are only ever added.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{time, v1};

#[derive(Debug, Serialize)]
pub struct Session<'a> {
    id: &'a str,
    agent: &'a str,
    session_id: Option<&'a str>,
    host: Option<&'a str>,
    state: String,
    group: String,
    unread: bool,
    project: &'a str,
    cwd: Option<&'a str>,
    title: Option<&'a str>,
    pane: Option<Pane<'a>>,
    binding: Option<Binding<'a>>,
    turn: Option<Turn<'a>>,
    requests: Vec<Request<'a>>,
    background_tasks: u32,
    changed_at: Option<String>,
    demo: bool,
    nested: bool,
    unreachable_since: Option<String>,
    label: &'a str,
    branch: Option<&'a str>,
    changes: Option<Changes>,
    parent: Option<&'a str>,
    snoozed_until: Option<String>,
    model: Option<&'a str>,
    context: Option<Context>,
    limited_until: Option<String>,
    cut_off: Option<CutOff>,
    place: Option<Place>,
    queued: Option<u32>,
    lost_prompts: u32,
    blind: Option<&'a str>,
    activity: Option<ToolUse<'a>>,
    work: Option<Work<'a>>,
    check: Option<Check>,
    collisions: Vec<Collision<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    state: String,
    tries: u32,
}

#[derive(Debug, Serialize)]
struct Collision<'a> {
    session: &'a str,
    label: &'a str,
    files: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct Worktree<'a> {
    project: &'a str,
    branch: Option<&'a str>,
    folder: &'a str,
    host: Option<&'a str>,
    #[serde(flatten)]
    work: Work<'a>,
    ports: BTreeMap<&'a str, u32>,
    sessions: &'a [String],
    check: Option<Check>,
    missing: bool,
    read_at: Option<String>,
}

/// Each is null if git cannot read the worktree.
#[derive(Debug, Default, Serialize)]
struct Work<'a> {
    base: Option<&'a str>,
    ahead: Option<u32>,
    behind: Option<u32>,
    uncommitted: Option<u32>,
    state: Option<String>,
    pull_request: Option<PullRequest<'a>>,
    group: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct PullRequest<'a> {
    number: u32,
    url: &'a str,
    state: String,
    ci: Option<String>,
}

#[derive(Debug, Serialize)]
struct ToolUse<'a> {
    tool: &'a str,
    argument: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Place {
    kind: String,
    description: String,
}

#[derive(Debug, Serialize)]
struct Context {
    used: u64,
    size: Option<u64>,
}

#[derive(Debug, Serialize)]
struct CutOff {
    at: Option<String>,
    mid_turn: bool,
}

#[derive(Debug, Serialize)]
struct Changes {
    files: u32,
    added: u32,
    removed: u32,
}

#[derive(Debug, Serialize)]
struct Question<'a> {
    text: &'a str,
    multiple: bool,
    options: Vec<QuestionOption<'a>>,
}

#[derive(Debug, Serialize)]
struct QuestionOption<'a> {
    label: &'a str,
    description: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Pane<'a> {
    socket: &'a str,
    id: &'a str,
    session: &'a str,
    window: &'a str,
}

#[derive(Debug, Serialize)]
struct Binding<'a> {
    code: &'a str,
    description: &'a str,
}

#[derive(Debug, Serialize)]
struct Turn<'a> {
    id: &'a str,
    started_at: Option<String>,
    ended_at: Option<String>,
    outcome: Option<String>,
    duration_seconds: Option<f64>,
    waited_seconds: f64,
    logged: bool,
    failure: Option<Failure<'a>>,
}

#[derive(Debug, Serialize)]
struct Failure<'a> {
    reason: &'a str,
    message: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct Request<'a> {
    id: &'a str,
    kind: String,
    summary: Option<&'a str>,
    tool: Option<&'a str>,
    asked_at: Option<String>,
    dismissed: bool,
    questions: Option<Vec<Question<'a>>>,
}

impl<'a> From<&'a v1::Session> for Session<'a> {
    fn from(session: &'a v1::Session) -> Self {
        Session {
            id: &session.id,
            agent: &session.agent,
            session_id: session.session_id.as_deref(),
            host: session.host.as_deref(),
            state: session.state().word(),
            group: session.group().word(),
            unread: session.unread,
            project: &session.project,
            cwd: session.cwd.as_deref(),
            title: session.title.as_deref(),
            pane: session.pane.as_ref().map(|pane| Pane {
                socket: &pane.socket,
                id: &pane.id,
                session: &pane.session,
                window: &pane.window,
            }),
            binding: (session.binding.as_ref())
                .map(|binding| Binding { code: &binding.code, description: &binding.description }),
            turn: session.turn.as_ref().map(Turn::from),
            requests: session.requests.iter().map(Request::from).collect(),
            background_tasks: session.background_tasks,
            changed_at: session.change_time.map(time::iso),
            demo: session.demo,
            nested: session.nested,
            unreachable_since: session.unreachable_time.map(time::iso),
            label: session.label.as_str(),
            branch: session.branch.as_deref(),
            changes: session.changes.map(|v1::Changes { files, added, removed }| Changes {
                files,
                added,
                removed,
            }),
            parent: session.parent.as_deref(),
            snoozed_until: session.snooze_end_time.map(time::iso),
            model: session.model.as_deref(),
            context: session.context.map(|v1::Context { used, size }| Context { used, size }),
            place: session
                .place
                .as_ref()
                .map(|it| Place { kind: it.kind_word(), description: it.description.clone() }),
            queued: session.queued,
            lost_prompts: session.lost_prompts.map_or(0, |lost| lost.count),
            activity: session
                .activity
                .as_ref()
                .map(|it| ToolUse { tool: &it.tool, argument: it.argument.as_deref() }),
            blind: session.blind.as_deref(),
            work: session.work.as_ref().map(Work::from),
            check: session.check.map(Check::from),
            collisions: (session.collisions.iter())
                .map(|it| Collision { session: &it.session, label: &it.label, files: &it.files })
                .collect(),
            limited_until: session.limited_until().map(time::iso),
            cut_off: session
                .cut_off
                .map(|it| CutOff { at: it.time.map(time::iso), mid_turn: it.mid_turn }),
        }
    }
}

impl<'a> From<&'a v1::Worktree> for Worktree<'a> {
    fn from(worktree: &'a v1::Worktree) -> Self {
        Worktree {
            project: &worktree.project,
            branch: worktree.branch.as_deref(),
            folder: &worktree.folder,
            host: worktree.host.as_deref(),
            work: worktree.work.as_ref().map(Work::from).unwrap_or_default(),
            ports: worktree.ports.iter().map(|(name, port)| (name.as_str(), *port)).collect(),
            sessions: &worktree.sessions,
            check: worktree.check.map(Check::from),
            missing: worktree.missing,
            read_at: worktree.read_time.map(time::iso),
        }
    }
}

impl From<v1::Check> for Check {
    fn from(check: v1::Check) -> Self {
        Check { state: check.state().word(), tries: check.tries }
    }
}

impl<'a> From<&'a v1::Work> for Work<'a> {
    fn from(work: &'a v1::Work) -> Self {
        let pull_request = |it: &'a v1::PullRequest| PullRequest {
            number: it.number,
            url: &it.url,
            state: it.state().word(),
            ci: (it.ci() != v1::Ci::Unspecified).then(|| it.ci().word()),
        };
        Work {
            base: Some(&work.base),
            ahead: Some(work.ahead),
            behind: Some(work.behind),
            uncommitted: Some(work.uncommitted),
            state: Some(work.state().word()),
            pull_request: work.pull_request.as_ref().map(pull_request),
            group: work.group.as_deref(),
        }
    }
}

impl<'a> From<&'a v1::Turn> for Turn<'a> {
    fn from(turn: &'a v1::Turn) -> Self {
        let seconds =
            |span| time::duration(span).map(|duration| duration.as_millis() as f64 / 1000.0);
        Turn {
            id: &turn.id,
            started_at: turn.start_time.map(time::iso),
            ended_at: turn.end_time.map(time::iso),
            outcome: turn.end_time.map(|_| turn.outcome().word()),
            duration_seconds: seconds(turn.duration),
            waited_seconds: seconds(turn.waited).unwrap_or_default(),
            logged: turn.logged,
            failure: (turn.failure.as_ref()).map(|failure| Failure {
                reason: &failure.reason,
                message: failure.message.as_deref(),
            }),
        }
    }
}

impl<'a> From<&'a v1::Request> for Request<'a> {
    fn from(request: &'a v1::Request) -> Self {
        let ask = request.ask.as_ref();
        Request {
            id: &request.id,
            kind: ask.map(v1::Ask::kind).unwrap_or_default().word(),
            summary: ask.and_then(|ask| ask.summary.as_deref()),
            tool: ask.and_then(|ask| ask.tool.as_deref()),
            asked_at: request.ask_time.map(time::iso),
            dismissed: request.dismissed,
            questions: Some(request.questions())
                .filter(|questions| !questions.is_empty())
                .map(|questions| questions.iter().map(Question::from).collect()),
        }
    }
}

impl<'a> From<&'a v1::Question> for Question<'a> {
    fn from(question: &'a v1::Question) -> Self {
        let option = |option: &'a v1::QuestionOption| QuestionOption {
            label: &option.label,
            description: Some(option.description.as_str()).filter(|about| !about.is_empty()),
        };
        let options = question.options.iter().map(option).collect();
        Question { text: &question.text, multiple: question.multiple, options }
    }
}
