//! The sessions, by group.

use beacon_client::words::{ContextWords, GroupWords, SessionWords};
use beacon_client::work::SessionWork;
use beacon_proto::v1::{Group, State};
use beacon_system::{duration, text};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::{agent_style, window};
use crate::model::{Action, Drawn, Model};
use crate::rows::{Row, Widths, changes, label, location};

/// The cursor, number, mark, state and clock, with every gap.
const FIXED: usize = 6 + 12 + 8 + 4;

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
        agent: widest.agent.max(row.widths.agent),
        label: widest.label.max(row.widths.label),
        changes: widest.changes.max(row.widths.changes),
        context: widest.context.max(row.widths.context),
        location: widest.location.max(row.widths.location),
    });
    let agent_width = widest.agent.min(8);
    let context_width = if widest.context > 0 { widest.context + 1 } else { 0 };
    let room = usize::from(area.width).saturating_sub(FIXED + agent_width + context_width);
    let changes_width =
        if widest.changes > 0 && room >= 36 { widest.changes.min(13) + 1 } else { 0 };
    let room = room - changes_width;
    let label_width = widest.label.min(room * 11 / 20);
    // In a narrow popup the title matters more, and the heading below has the location.
    let location_width = if room - label_width < 48 { 0 } else { widest.location.min(room / 4) };
    let title_width = room - label_width - location_width;

    let items = items(rows);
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
    for (item, place) in items[first..].iter().take(height).zip(area.rows()) {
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
            session.need().or(session.doing()).or(session.title.clone()),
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
            format!(
                "{} {number} {} ",
                if is_selected { "›" } else { " " },
                if session.unread { "●" } else { " " }
            )
            .into(),
            Span::styled(text::pad(&session.state_word(), 12), state_style(state)),
            Span::styled(
                text::pad(&beacon_agents::label(&session.agent), agent_width) + " ",
                agent_style(&session.agent),
            ),
            (text::pad(&label(session), label_width) + " ").bold(),
            text::pad(&changes(session), changes_width).dim(),
            (text::pad(&about, title_width) + " ").into(),
            text::pad(&location(session), location_width).dim(),
            Span::styled(format!("{:>context_width$}", session.context_in_use()), context_style),
            format!("{:>8} ", duration::brief(session.clock(model.now))).into(),
        ]);
        let plain = |line: Line<'static>| Line::from(line.to_string()).reversed();
        frame.render_widget(if is_selected { plain(line) } else { line }, place);
        drawn.targets.push((place, Action::Select(row.id.clone())));
    }
}

fn state_style(state: State) -> Style {
    match state {
        State::Attention => Style::new().yellow().bold(),
        State::Failed => Style::new().red().bold(),
        State::Ready => Style::new().green(),
        State::Working | State::Background => Style::new().light_blue(),
        _ => Style::new().dim(),
    }
}
