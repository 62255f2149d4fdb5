//! The sessions, by group.

use beacon_proto::v1::{Session, State};
use beacon_system::{duration, text};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::{agent_style, window};
use crate::model::{Action, Drawn, Model};

/// The cursor, number, mark, state and clock, with every gap.
const FIXED: usize = 6 + 12 + 8 + 4;

pub fn height(rows: &[&Session]) -> u16 {
    u16::try_from(rows.len() + rows.chunk_by(|a, b| a.group == b.group).count()).unwrap_or(u16::MAX)
}

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, rows: &[&Session], drawn: &mut Drawn) {
    let location = |session: &Session| {
        session
            .location()
            .unwrap_or_else(|| if session.demo { "DEMO" } else { "no pane" }.to_owned())
    };
    let widest = |cell: &dyn Fn(&Session) -> String| {
        rows.iter().map(|row| text::width(&cell(row))).max().unwrap_or(0)
    };
    let agent_width = widest(&|session| beacon_agents::label(&session.agent)).min(8);
    let room = usize::from(area.width).saturating_sub(FIXED + agent_width);
    let project_width = widest(&|session| session.project.clone()).min(room / 3);
    // In a narrow popup the title matters more, and the heading below has the location.
    let location_width = if room < 36 { 0 } else { widest(&location).min(room / 4) };
    let title_width = room - project_width - location_width;

    let mut lines = Vec::new();
    for (index, session) in rows.iter().enumerate() {
        if index == 0 || rows[index - 1].group != session.group {
            lines.push((Line::from(format!(" {}", session.group().heading()).bold()), None));
        }
        let is_selected = Some(&session.id) == model.selected.as_ref();
        let state = session.shown_state();
        let number = if index < 9 { (index + 1).to_string() } else { " ".to_owned() };
        let line = Line::from(vec![
            format!(
                "{} {number} {} ",
                if is_selected { "›" } else { " " },
                if session.unread { "●" } else { " " }
            )
            .into(),
            Span::styled(text::pad(&state.word(), 12), state_style(state)),
            Span::styled(
                text::pad(&beacon_agents::label(&session.agent), agent_width) + " ",
                agent_style(&session.agent),
            ),
            (text::pad(&session.project, project_width) + " ").bold(),
            (text::pad(&session.need().or(session.title.clone()).unwrap_or_default(), title_width)
                + " ")
                .into(),
            text::pad(&location(session), location_width).dim(),
            format!("{:>8} ", duration::brief(session.clock(model.now))).into(),
        ]);
        let plain = |line: Line<'static>| Line::from(line.to_string()).reversed();
        lines.push((if is_selected { plain(line) } else { line }, Some(&session.id)));
    }
    let selected = lines.iter().position(|(_, id)| *id == model.selected.as_ref()).unwrap_or(0);
    let first = window(selected, lines.len(), area.height.into());
    for ((line, id), row) in lines.into_iter().skip(first).zip(area.rows()) {
        frame.render_widget(line, row);
        drawn.targets.extend(id.map(|id| (row, Action::Select(id.clone()))));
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
