//! The sessions, by group.

use beacon_client::names;
use beacon_client::words::{ContextWords, GroupWords, SessionWords};
use beacon_client::work::SessionWork;
use beacon_proto::v1::Group;
use beacon_system::{duration, text};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::columns::Columns;
use super::{agent_style, state_style, window};
use crate::model::{Action, Drawn, Model};
use crate::rows::{Row, Widths, changes, location};

/// A list that is cut to fewer rows than this has no headings, since each row tells its state.
const ROWS_FOR_HEADINGS: u16 = 18;

/// One line of the list.
enum Item<'a> {
    /// Of the group that this row begins.
    Heading(&'a Row),
    /// With its position among the rows.
    Row(usize, &'a Row),
}

pub fn height(rows: &[&Row]) -> u16 {
    let headings = rows.chunk_by(|a, b| a.group() == b.group()).count();
    u16::try_from(rows.len() + headings).unwrap_or(u16::MAX)
}

fn items<'a>(rows: &[&'a Row]) -> Vec<Item<'a>> {
    let mut items = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        if index == 0 || rows[index - 1].group() != row.group() {
            items.push(Item::Heading(row));
        }
        items.push(Item::Row(index, row));
    }
    items
}

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, rows: &[&Row], drawn: &mut Drawn) {
    let widest = rows.iter().fold(Widths::default(), |widest, row| Widths {
        state: widest.state.max(row.widths.state),
        agent: widest.agent.max(row.widths.agent),
        label: widest.label.max(row.widths.label),
        changes: widest.changes.max(row.widths.changes),
        context: widest.context.max(row.widths.context),
        location: widest.location.max(row.widths.location),
    });
    let columns = Columns::share(area.width.into(), widest);

    let mut items = items(rows);
    if items.len() > area.height.into() && area.height < ROWS_FOR_HEADINGS {
        items.retain(|item| matches!(item, Item::Row(..)));
    }
    let selected = items.iter().position(
        |item| matches!(item, Item::Row(_, row) if Some(&row.id) == model.selected.as_ref()),
    );
    let is_cut = items.len() > area.height.into() && area.height > 1;
    let height = usize::from(area.height) - usize::from(is_cut);
    let first = window(selected.unwrap_or(0), items.len(), height);
    if let Some(last) = area.rows().next_back().filter(|_| is_cut) {
        let hidden = |items: &[Item], arrow| {
            let number = items.iter().filter(|item| matches!(item, Item::Row(..))).count();
            (number > 0).then(|| format!("{arrow} {number} more"))
        };
        let both = [hidden(&items[..first], '↑'), hidden(&items[first + height..], '↓')];
        frame.render_widget(
            format!("      {}", Vec::from_iter(both.into_iter().flatten()).join(" · ")).dim(),
            last,
        );
    }
    let visible = &items[first..items.len().min(first + height)];
    let labels = labels(model, rows, visible, columns.label.saturating_sub(1));
    for ((item, label), place) in visible.iter().zip(labels).zip(area.rows()) {
        let (Item::Heading(row) | Item::Row(_, row)) = item;
        let Some(session) = model.find(&row.id) else { continue };
        let Item::Row(index, _) = *item else {
            frame.render_widget(
                format!(" {}", Group::try_from(row.group()).unwrap_or_default().heading()).bold(),
                place,
            );
            continue;
        };
        let is_selected = Some(&session.id) == model.selected.as_ref();
        let state = session.shown_state();
        let is_muted = model.inbox.mutes.iter().any(|mute| mute.covers(session));
        let about = [
            session.blind_mark(),
            session.snooze(),
            is_muted.then(|| "muted".to_owned()),
            Some(session.work_marks().join(" · ")).filter(|marks| !marks.is_empty()),
            session.waiting_prompts(),
            session.about(),
        ];
        let about = Vec::from_iter(about.into_iter().flatten()).join(" · ");
        let number = if index < 9 && !model.shows_question() {
            (index + 1).to_string()
        } else {
            " ".to_owned()
        };
        let is_nearly_full = session.context.is_some_and(|context| context.is_nearly_full());
        let context_style =
            if is_nearly_full { Style::new().yellow().bold() } else { Style::new().dim() };
        let line = Line::from(vec![
            format!("{} {number} ", if is_selected { "›" } else { " " }).into(),
            Span::styled(if session.unread { "● " } else { "  " }, state_style(state)),
            Span::styled(cell(&session.state_word(), columns.state), state_style(state)),
            Span::styled(
                cell(&beacon_agents::label(&session.agent), columns.agent),
                agent_style(&session.agent),
            ),
            cell(&label, columns.label).bold(),
            cell(&changes(session), columns.changes).dim(),
            cell(&about, columns.about).into(),
            cell(&location(session), columns.location).dim(),
            Span::styled(right_cell(&session.context_in_use(), columns.context), context_style),
            right_cell(&duration::brief(session.clock(model.now)), columns.clock).into(),
        ]);
        let plain = |line: Line<'static>| Line::from(line.to_string()).reversed();
        frame.render_widget(if is_selected { plain(line) } else { line }, place);
        drawn.targets.push((place, Action::Select(row.id.clone())));
    }
}

/// One for each item. They are cut so that those in view stay distinct.
fn labels(model: &Model, rows: &[&Row], visible: &[Item], columns: usize) -> Vec<String> {
    let whole = visible.iter().map(|item| match item {
        Item::Row(_, row) => model.find(&row.id).map_or("", |session| &session.label),
        Item::Heading(_) => "",
    });
    let whole = Vec::from_iter(whole);
    let [plain, hanging] =
        [0, 2].map(|less| names::fit_distinct(&whole, columns.saturating_sub(less)));
    let label = |(at, item): (usize, &Item)| match item {
        Item::Row(index, row) if row.hangs_below(&rows[..*index]) => format!("└ {}", hanging[at]),
        _ => plain[at].clone(),
    };
    visible.iter().enumerate().map(label).collect()
}

fn cell(content: &str, columns: usize) -> String {
    columns.checked_sub(1).map(|room| text::pad(content, room) + " ").unwrap_or_default()
}

fn right_cell(content: &str, columns: usize) -> String {
    columns.checked_sub(1).map(|room| format!("{content:>room$} ")).unwrap_or_default()
}
