//! `beacon status`

use beacon_client::names;
use beacon_client::words::{ChangesWords, ContextWords, GroupWords, MuteWords, SessionWords};
use beacon_client::work::{SessionWork, WorkWords};
use beacon_proto::v1::{Finding, Group, ListSessionsRequest, ListSessionsResponse, Session, State};
use beacon_proto::{json, time};
use beacon_system::{duration, text};

use crate::args::SessionFilter;
use crate::context::Context;
use crate::error::Result;
use crate::output::{self, paint, say, state_style, styles};

/// The mark, state and clock, with the gaps between all the columns.
const FIXED_COLUMNS: usize = 2 + 11 + 7 + 5 * 2;
const INDENT: usize = 9;

pub async fn run(context: &Context, all: bool, filter: &SessionFilter) -> Result {
    let request = ListSessionsRequest { include_history: all };
    let ListSessionsResponse { mut sessions, warnings, mutes } =
        context.call(async |daemon| daemon.list_sessions(request).await).await?;
    sessions.retain(|session| filter.matches(session));
    if filter.summary {
        Summary::of(sessions.iter()).print(context);
    } else if context.json {
        #[derive(serde::Serialize)]
        struct Inbox<'a> {
            sessions: Vec<json::Session<'a>>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            warnings: Vec<serde_json::Value>,
        }
        let sessions = sessions.iter().map(Into::into).collect();
        output::json(&Inbox { sessions, warnings: output::findings_json(&warnings) });
    } else if sessions.is_empty() && !filter.is_empty() {
        say("No session matches.");
    } else if sessions.is_empty() {
        let commands = beacon_agents::list(|profile| profile.name.to_owned(), "or");
        say(format!("No agents yet. Start {commands} in tmux, or try `beacon demo`."));
    } else {
        header(&sessions).iter().for_each(say);
        say(table(&sessions, output::columns(), time::now_ms()));
        for (index, mute) in mutes.iter().enumerate() {
            say(format!("{}Muted: {}.", if index == 0 { "\n" } else { "" }, mute.describe()));
        }
    }
    if !context.json {
        warn_in_one_line(&warnings);
    }
    Ok(())
}

/// The lines above the table, with a blank one after them.
fn header(sessions: &[Session]) -> Vec<String> {
    let cut_off = sessions.iter().filter(|it| it.cut_off.is_some() && it.host.is_none()).count();
    let hint = format!(
        "{} cut off. `beacon restore` reopens each in its conversation.",
        text::count(cut_off, "agent")
    );
    let mut lines = Vec::from_iter((cut_off > 0).then(|| paint(styles::NOTICE, &hint)));
    for (agent, used) in beacon_client::words::quota_lines(sessions.iter(), time::now_ms()) {
        lines.push(paint(
            styles::FAINT,
            &format!("{} quota used: {used}", beacon_agents::label(agent)),
        ));
    }
    lines.extend((!lines.is_empty()).then(String::new));
    lines
}

fn context_cell(session: &Session, width: usize) -> String {
    let style = if session.context.is_some_and(|it| it.is_nearly_full()) {
        styles::NOTICE.bold()
    } else {
        styles::FAINT
    };
    paint(style, &format!("{:>width$}", session.context_in_use()))
}

fn warn_in_one_line(faults: &[Finding]) {
    let [first, others @ ..] = faults else { return };
    let more = match others.len() {
        0 => String::new(),
        number => format!(", and {number} more"),
    };
    let fault = text::line(&format!("{}: {}", first.part, first.message));
    output::warn(&format!("{fault}{more}; run `beacon doctor`"));
}

/// In JSON, the first two fields are those that Waybar reads.
#[derive(PartialEq, Default, serde::Serialize)]
pub struct Summary {
    text: String,
    class: &'static str,
    attention: usize,
    ready: usize,
    running: usize,
    unread: usize,
    total: usize,
}

impl Summary {
    pub fn of<'a>(sessions: impl Iterator<Item = &'a Session>) -> Summary {
        let sessions: Vec<_> = sessions.collect();
        let counts = [
            ("attention", Group::NeedsAttention),
            ("ready", Group::Ready),
            ("running", Group::Running),
        ]
        .map(|(word, group)| {
            (word, sessions.iter().filter(|session| session.group() == group).count())
        });
        let present = || counts.into_iter().filter(|(_, number)| *number > 0);
        let text = present()
            .map(|(word, number)| format!("{number} {word}"))
            .reduce(|line, part| format!("{line} · {part}"));
        let [attention, ready, running] = counts.map(|(_, number)| number);
        Summary {
            text: text.unwrap_or("quiet".to_owned()),
            class: present().next().map_or("quiet", |(word, _)| word),
            attention,
            ready,
            running,
            unread: sessions.iter().filter(|session| session.unread).count(),
            total: sessions.len(),
        }
    }

    pub fn stopped() -> Summary {
        Summary { text: "stopped".to_owned(), class: "stopped", ..Summary::default() }
    }

    pub fn print(&self, context: &Context) {
        context.print_result(serde_json::json!(self), &self.text);
    }
}

fn table(sessions: &[Session], columns: usize, now: i64) -> String {
    let location = |session: &Session| match &session.pane {
        Some(pane) => format!("{} {}", pane.id, session.location().unwrap_or_default()),
        None if session.demo => "DEMO".to_owned(),
        None if session.nested => "nested".to_owned(),
        None if session.place.is_some() => session.location().unwrap_or_default(),
        None => "no pane".to_owned(),
    };
    let widest = |cell: &dyn Fn(&Session) -> String| {
        sessions.iter().map(|s| text::width(&cell(s))).max().unwrap_or(0)
    };
    let id_width = widest(&|session| session.id.clone());
    let agent_width = widest(&|session| beacon_agents::label(&session.agent)).min(10);
    let context_width = match widest(&Session::context_in_use) {
        0 => 0,
        width => width + 1,
    };
    let room =
        columns.saturating_sub(FIXED_COLUMNS + id_width + agent_width + context_width).max(16);
    let label_width = widest(&|session| session.label.as_str().to_owned())
        .min(room.saturating_sub(widest(&location)).max(room / 2));
    let location_width = widest(&location).min(room - label_width);

    let mut lines = Vec::new();
    for group in sessions.chunk_by(|a, b| a.group == b.group) {
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.push(paint(styles::STRONG, group[0].group().heading()));
        let group = beacon_client::under_parents(group);
        let labels = Vec::from_iter(group.iter().map(|session| session.label.as_str()));
        for (session, label) in group.iter().zip(names::fit_distinct(&labels, label_width)) {
            let state = session.shown_state();
            let cells = [
                format!(
                    "{} {}",
                    if session.unread { "●" } else { " " },
                    text::pad(&session.id, id_width)
                ),
                paint(state_style(state), &text::pad(&session.state_word(), 11)),
                paint(styles::STRONG, &text::pad(&label, label_width)),
                text::pad(&beacon_agents::label(&session.agent), agent_width),
                text::pad(&location(session), location_width)
                    + &context_cell(session, context_width),
                format!("{:>7}", duration::brief(session.clock(now))),
            ];
            lines.push(cells.join("  "));
            if let Some(detail) = detail(session, sessions) {
                let detail = text::fit(&detail, columns.saturating_sub(INDENT).max(20));
                lines.push(format!("{:INDENT$}{}", "", paint(styles::FAINT, &detail)));
            }
        }
    }
    lines.join("\n")
}

fn detail(session: &Session, all: &[Session]) -> Option<String> {
    let more = session
        .requests
        .len()
        .checked_sub(1)
        .filter(|more| *more > 0)
        .map(|more| format!("{more} more waiting"));
    let took = session.turn_duration(0).filter(|_| session.shown_state() == State::Ready);
    let took = took.map(|took| format!("took {}", duration::brief(took)));
    let gone = (session.state() != session.shown_state()).then(|| "exited".to_owned());
    let changes = session.changes.and_then(|changes| changes.brief());
    let parent =
        session.parent.as_ref().and_then(|_| all.iter().find(|it| session.is_worker_of(it)));
    let parent = parent.map(|parent| format!("works for {}", parent.label.as_str()));
    let parts = [
        session.blind_mark(),
        session.snooze(),
        Some(session.work_marks().join(" · ")).filter(|marks| !marks.is_empty()),
        changes,
        session.work.as_ref().and_then(|work| work.counts()),
        parent,
        session.waiting_prompts(),
        session.about(),
        more,
        took,
        gone,
    ];
    parts.into_iter().flatten().reduce(|line, part| format!("{line} · {part}"))
}
