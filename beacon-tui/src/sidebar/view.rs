//! Draws one sidebar, in the terminal's own colours.

use std::collections::HashMap;

use beacon_client::words::SessionWords;
use beacon_client::work::SessionWork;
use beacon_client::{Counts, names};
use beacon_proto::v1::{CheckState, Session, State};
use beacon_system::{duration, text};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::board::{Board, Place, Project};
use super::tmux::Shown;
use crate::view::state_style;

/// The marks on both sides of a name, and the age, with their gaps.
const FIXED_COLUMNS: usize = 3 + 3 + 4;
const NOTICE_MS: i64 = 5000;

enum Item<'a> {
    Heading(&'a str),
    /// With its name.
    Agent(&'a Session, String),
}

impl<'a> Item<'a> {
    fn session(&self) -> Option<&'a Session> {
        match self {
            Item::Heading(_) => None,
            Item::Agent(session, _) => Some(session),
        }
    }

    fn name(&self) -> &str {
        match self {
            Item::Heading(_) => "",
            Item::Agent(_, name) => name,
        }
    }
}

pub fn draw(board: &Board, shown: &Shown, place: &mut Place, now: i64) -> Buffer {
    let area = Rect::new(0, 0, shown.columns, shown.rows);
    let mut frame = Buffer::empty(area);
    let notice = board.notice.as_ref().filter(|(_, at)| now - at < NOTICE_MS);
    let page = match (board.is_connected, notice) {
        (None, _) => Some(""),
        (Some(false), _) => Some("Beacon is stopped. `beacon daemon start` starts it."),
        (_, Some((why, _))) => Some(why.as_str()),
        _ if board.projects().is_empty() => Some("No agents yet."),
        _ => None,
    };
    match page {
        Some(page) => {
            place.rows.clear();
            Paragraph::new(text::line(page)).wrap(Wrap { trim: true }).render(area, &mut frame);
        }
        None => {
            for (line, row) in list(board, shown, place, now).into_iter().zip(area.rows()) {
                line.render(row, &mut frame);
            }
        }
    }
    frame
}

fn list(board: &Board, shown: &Shown, place: &mut Place, now: i64) -> Vec<Line<'static>> {
    let columns = usize::from(shown.columns);
    let items = Vec::from_iter(board.projects().iter().flat_map(|project| {
        let sessions = project.members.iter().filter_map(|member| board.inbox.get(&member.id));
        let sessions = Vec::from_iter(sessions);
        let names = distinct_names(&sessions, project);
        let agents = sessions.into_iter().zip(names).map(|(it, name)| Item::Agent(it, name));
        [Item::Heading(&project.heading)].into_iter().chain(agents)
    }));
    let sessions = || items.iter().filter_map(Item::session);
    let in_view = sessions().find(|session| shown.is_beside(session)).map(|it| it.id.clone());
    let kept = place.selected.take().filter(|id| board.inbox.get(id).is_some());
    let first = || sessions().next().map(|session| session.id.clone());
    place.selected = kept.or(in_view.clone()).or_else(first).filter(|_| shown.has_focus);

    let room = usize::from(shown.rows).saturating_sub(1);
    let is_cut = items.len() > room;
    let height = room.saturating_sub(is_cut.into());
    scroll(place, &items, place.selected.clone().or(in_view.clone()), height);
    let (above, rest) = items.split_at(place.top);
    let (visible, below) = rest.split_at(height.min(rest.len()));
    note_rows(place, visible, now);

    let counts: Counts = sessions().map(Counts::of).sum();
    let mut lines = vec![header(counts, board.inbox.warnings.len(), columns)];
    let name_columns = columns.saturating_sub(FIXED_COLUMNS);
    let is_same_project = |a: &Item, b: &Item| matches!((a, b), (_, Item::Agent(..)));
    for part in visible.chunk_by(is_same_project) {
        let fitted =
            names::fit_distinct(&Vec::from_iter(part.iter().map(Item::name)), name_columns);
        for (item, name) in part.iter().zip(fitted) {
            lines.push(match item {
                Item::Heading(heading) => {
                    format!(" {}", text::fit(heading, columns - 1)).bold().into()
                }
                Item::Agent(session, _) => {
                    let is = |id: &Option<String>| id.as_ref() == Some(&session.id);
                    let line = agent(session, text::pad(&name, name_columns), is(&in_view), now);
                    if is(&place.selected) { line.to_string().reversed().into() } else { line }
                }
            });
        }
    }
    lines.extend(is_cut.then(|| footer(above, below)));
    lines
}

/// The list moves only when another agent is chosen or comes into view.
fn scroll(place: &mut Place, items: &[Item], wanted: Option<String>, height: usize) {
    let is_wanted = |item: &Item| item.session().is_some_and(|it| Some(&it.id) == wanted.as_ref());
    if let Some(at) = items.iter().position(is_wanted).filter(|_| wanted != place.revealed) {
        place.top = place.top.min(at.saturating_sub(1)).max((at + 1).saturating_sub(height));
    }
    place.revealed = wanted;
    place.top = place.top.min(items.len().saturating_sub(height));
}

fn note_rows(place: &mut Place, visible: &[Item], now: i64) {
    let ids = [None].into_iter().chain(visible.iter().map(|item| Some(item.session()?.id.clone())));
    let since = |row: usize, id: &Option<String>| match place.rows.get(row) {
        Some((before, since)) if before == id => *since,
        Some((Some(_), _)) => now,
        _ => 0,
    };
    place.rows = ids.enumerate().map(|(row, id)| (id.clone(), since(row, &id))).collect();
}

fn header(counts: Counts, warnings: usize, columns: usize) -> Line<'static> {
    let mut parts = Vec::from_iter((warnings > 0).then(|| text::count(warnings, "warning")));
    parts.extend(counts.words());
    parts.extend((counts.cut_off > 0).then(|| format!("{} cut off", counts.cut_off)));
    while parts.len() > 1 && text::width(&parts.join(" · ")) >= columns {
        parts.pop();
    }
    match parts.is_empty() {
        true => format!(" {}", text::count(counts.agents, "agent")).into(),
        false => format!(" {}", parts.join(" · ")).into(),
    }
}

/// How many are out of sight, and how many of those need the person.
fn footer(above: &[Item], below: &[Item]) -> Line<'static> {
    let part = |arrow: &str, items: &[Item]| {
        let sessions = Vec::from_iter(items.iter().filter_map(Item::session));
        let counts = sessions.iter().map(|session| Counts::of(session));
        let needs = counts.filter(|it| it.unread + it.waiting > 0).count();
        let more = (!sessions.is_empty()).then(|| format!(" {arrow}{} more", sessions.len()).dim());
        more.into_iter().chain((needs > 0).then(|| format!(" ●{needs}").yellow().bold()))
    };
    Line::from_iter(part("↑", above).chain(part("↓", below)))
}

/// Agents that share a name are told apart by their kind, and then by a number.
fn distinct_names(sessions: &[&Session], project: &Project) -> Vec<String> {
    let mut names = Vec::from_iter(sessions.iter().map(|session| name(session, project)));
    let mut uses = HashMap::<String, usize>::new();
    names.iter().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
    let mut numbers = HashMap::<String, usize>::new();
    for (name, session) in names.iter_mut().zip(sessions).filter(|(name, _)| uses[*name] > 1) {
        let agent = beacon_agents::label(&session.agent);
        if *name != agent {
            *name = format!("{name} {agent}");
        }
        let number = numbers.entry(name.clone()).and_modify(|number| *number += 1).or_insert(1);
        if *number > 1 {
            *name = format!("{name} {number}");
        }
    }
    names
}

/// Its label, less the project that the heading gives.
fn name(session: &Session, project: &Project) -> String {
    let label = session.label.as_str();
    let own = label.strip_prefix(&format!("{}/", session.project));
    let branch = session.branch.as_deref().filter(|_| label == session.project);
    match (own.or(branch), label == project.heading) {
        (Some(name), _) => name.to_owned(),
        (None, true) => beacon_agents::label(&session.agent),
        (None, false) => label.to_owned(),
    }
}

fn agent(session: &Session, name: String, is_in_view: bool, now: i64) -> Line<'static> {
    let style = if session.unread { Style::new().bold() } else { Style::new() };
    let collision = if session.collisions.is_empty() { " ".into() } else { "≠".magenta() };
    Line::from(vec![
        if is_in_view { "▌" } else { " " }.into(),
        state_mark(session),
        " ".into(),
        Span::styled(name, style),
        " ".into(),
        collision,
        check_mark(session),
        format!("{:>4}", duration::rough(session.clock(now))).dim(),
    ])
}

/// Each state has a shape of its own, for those who do not see the colour.
fn state_mark(session: &Session) -> Span<'static> {
    let state = session.marked_state();
    let mark = match state {
        State::Attention => "!",
        State::Failed => "✗",
        State::Ready if session.unread => "●",
        State::Working | State::Background => "»",
        _ if session.is_check_running() => "»",
        State::Ended | State::Unreachable => "-",
        _ => "○",
    };
    let is_snoozed = session.snooze_end_time.is_some();
    Span::styled(mark, if is_snoozed { Style::new().dim() } else { state_style(state) })
}

fn check_mark(session: &Session) -> Span<'static> {
    let check = session.check.filter(|_| session.check_mark().is_some());
    match check.map(|check| check.state()) {
        Some(CheckState::Passed) => "✓".green(),
        Some(CheckState::Failed) => "✗".red(),
        Some(CheckState::Running) => "…".into(),
        Some(CheckState::Stale) => "~".dim(),
        _ if session.blind.is_some() => "?".yellow(),
        _ => " ".into(),
    }
}
