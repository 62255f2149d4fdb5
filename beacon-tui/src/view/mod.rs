//! Draws the model. It uses only the terminal's own colours, so it suits light and dark themes.

mod answer;
mod columns;
mod detail;
mod list;
mod pages;
mod review;

use beacon_agents::seam::Colour;
use beacon_client::Counts;
use beacon_client::words::StatsWords;
use beacon_proto::v1::{RequestKind, State};
use beacon_system::text::{self, count};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};

use crate::model::{Action, Drawn, Mode, Model};

/// A key, what it does, and the action that a click on it gives.
type Button = (&'static str, &'static str, Action);

const MAX_REPLY_LINES: usize = 5;

/// The list has this many rows if it needs them, however small the popup is.
const LEAST_LIST_ROWS: u16 = 13;
const LEAST_DETAIL_ROWS: u16 = 4;

const GO: Button = ("Enter", "Go to", Action::Jump);
const BROWSING: [Button; 7] = [
    ("+", "New task", Action::NewTask),
    ("a", "Mark read", Action::Acknowledge),
    ("Ctrl-]", "Type", Action::ToggleTyping),
    ("/", "Filter", Action::Filter),
    ("o", "Start or resume", Action::Open),
    ("h", "History", Action::History),
    ("q", "Quit", Action::Close),
];
const HELP: Button = ("?", "Help", Action::Help);

pub fn draw(frame: &mut Frame, model: &Model) -> Drawn {
    let mut drawn = Drawn::default();
    match &model.mode {
        Mode::Review(open) if model.offline.is_none() => {
            let typed = open
                .draft
                .as_ref()
                .map(|(draft, _)| reply_lines(&draft.text, frame.area().width).len());
            let bar = Constraint::Length(typed.unwrap_or(0) as u16 + 1);
            let [above, bottom] = Layout::vertical([Constraint::Fill(1), bar]).areas(frame.area());
            review::draw(frame, above, model, open, &mut drawn);
            footer(frame, bottom, model, &mut drawn);
        }
        _ => inbox(frame, model, &mut drawn),
    }
    if !model.colour {
        for cell in &mut frame.buffer_mut().content {
            cell.fg = Color::Reset;
            cell.bg = Color::Reset;
        }
    }
    drawn
}

fn inbox(frame: &mut Frame, model: &Model, drawn: &mut Drawn) {
    let bar = Constraint::Length(match model.mode {
        Mode::Reply { ref text, .. } => reply_lines(text, frame.area().width).len() as u16 + 1,
        _ => 1,
    });
    let fault =
        model.inbox.warnings.first().filter(|_| !matches!(model.mode, Mode::Warnings | Mode::Help));
    let fault_height = Constraint::Length(fault.is_some().into());
    let [top, under_top, middle, bottom] =
        Layout::vertical([Constraint::Length(1), fault_height, Constraint::Fill(1), bar])
            .areas(frame.area());
    if let Some(fault) = fault {
        let room = under_top.width.saturating_sub(2).into();
        let line = text::fit(&format!("{}: {}", fault.part, fault.message), room);
        frame.render_widget(format!(" {line}").red(), under_top);
        drawn.targets.push((under_top, Action::Warnings));
    }
    header(frame, top, model, drawn);
    let rows = Vec::from_iter(model.rows.shown());
    match &model.mode {
        _ if model.offline.is_some() => pages::offline(frame, middle, model),
        Mode::Help => pages::help(frame, middle),
        Mode::Warnings => pages::warnings(frame, middle, model),
        Mode::Open { index, .. } => pages::open(frame, middle, model, *index, drawn),
        Mode::Task => pages::task(frame, middle, model),
        _ if rows.is_empty() => pages::empty(frame, middle, model),
        mode => {
            let height = if matches!(mode, Mode::TypingInPane) {
                0
            } else {
                // With no pane, request or answer to show, the list has the room.
                let is_bare =
                    model.shows_pane() && model.session().is_some_and(|it| it.pane.is_none());
                let is_reading = model.scroll > 0 || !matches!(mode, Mode::Browse | Mode::Filter);
                let share = middle.height * 45 / 100;
                let most = match (is_bare, is_reading) {
                    (true, _) => middle.height.saturating_sub(3),
                    (_, true) => share,
                    _ => share
                        .max(LEAST_LIST_ROWS.min(middle.height.saturating_sub(LEAST_DETAIL_ROWS))),
                };
                list::height(&rows).min(most)
            };
            let [above, below] =
                Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(middle);
            list::draw(frame, above, model, &rows, drawn);
            detail::draw(frame, below, model, drawn);
        }
    }
    footer(frame, bottom, model, drawn);
}

fn header(frame: &mut Frame, area: Rect, model: &Model, drawn: &mut Drawn) {
    let counts @ Counts { agents, cut_off, .. } = model.rows.counts();
    let mut parts = vec![count(agents, "agent")];
    parts.extend((cut_off > 0).then(|| format!("{cut_off} cut off, R restores")));
    parts.extend(counts.words());
    parts.extend((!model.inbox.mutes.is_empty()).then(|| count(model.inbox.mutes.len(), "mute")));
    parts.extend(model.history.is_some().then(|| "with history".to_owned()));
    parts.extend((!model.filter.is_empty()).then(|| format!("/{}", model.filter)));
    let with_quotas = model.rows.with_quotas().filter_map(|row| model.find(&row.id));
    let quotas = beacon_client::words::quota_lines(with_quotas, model.now).into_iter();
    parts.extend(quotas.map(|(agent, used)| format!("{} {used}", beacon_agents::label(agent))));
    let summary = if model.offline.is_some() { String::new() } else { parts.join(" · ") };
    let line = Line::from(vec![" Beacon  ".bold(), summary.into()]);
    let room = usize::from(area.width).saturating_sub(line.width() + 2);
    frame.render_widget(line, area);
    if model.inbox.warnings.is_empty() {
        let today =
            model.today.stats.as_ref().filter(|today| today.turns > 0 && model.offline.is_none());
        let waiting = model.rows.waiting().filter_map(|row| model.inbox.get(&row.id));
        let mut today = today
            .map(|today| format!("Today: {}", today.with_open_waits(waiting, model.now).summary()))
            .unwrap_or_default();
        while text::width(&today) > room {
            today.truncate(today.rfind(" · ").unwrap_or(0));
        }
        frame.render_widget(Line::from(format!("{today} ").dim()).right_aligned(), area);
    } else {
        let label = format!(" w {} ", count(model.inbox.warnings.len(), "warning"));
        let [_, right] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(label.len() as u16)])
                .areas(area);
        frame.render_widget(label.red().reversed(), right);
        drawn.targets.push((right, Action::Warnings));
    }
}

/// The end of a reply, with the cursor after it.
fn reply_lines(typed: &str, width: u16) -> Vec<Line<'static>> {
    let room = usize::from(width).saturating_sub(3);
    let last = Vec::from_iter(typed.rsplit('\n').take(MAX_REPLY_LINES));
    let mut lines = Vec::from_iter(
        last.into_iter()
            .rev()
            .flat_map(|line| detail::wrap(&text::printable(line), room, Style::new())),
    );
    lines.drain(..lines.len().saturating_sub(MAX_REPLY_LINES));
    lines.last_mut().into_iter().for_each(|line| line.push_span(" ".reversed()));
    lines
}

fn footer(frame: &mut Frame, area: Rect, model: &Model, drawn: &mut Drawn) {
    let text_field = |label: &str, typed: &str, hint: &'static str| {
        Line::from(vec![
            format!(" {label} ").bold(),
            text::printable(typed).into(),
            " ".reversed(),
            hint.dim(),
        ])
    };
    let line = match (&model.notice, &model.mode) {
        (Some(notice), _) => Line::from(
            format!(" {}", text::fit(notice, area.width.saturating_sub(1).into())).bold(),
        ),
        (_, Mode::Filter) => {
            text_field("Filter:", &model.filter, "  Enter go · Tab keep · Esc clear")
        }
        (_, Mode::Reason { text, .. }) => match model.shown_request().map(|request| request.kind())
        {
            Some(RequestKind::Question) => {
                text_field("Answer:", text, "  Enter answer · Esc cancel")
            }
            Some(RequestKind::Plan) => text_field("Change:", text, "  Enter send · Esc cancel"),
            _ => text_field("Deny because:", text, "  Enter deny · Esc cancel"),
        },
        (_, Mode::Snooze { text, .. }) => {
            text_field("Snooze for:", text, "  such as 30m; Enter alone is 1h · Esc cancel")
        }
        (_, Mode::Reply { session, text }) => {
            let label = text::fit(model.find(session).map_or("", |it| it.label.as_str()), 30);
            let hint = "  Enter send · Ctrl-J new line · Esc later";
            let heading = Line::from(vec![format!(" Reply to {label}").bold(), hint.dim()]);
            let lines = [vec![heading], reply_lines(text, area.width)].concat();
            return frame.render_widget(ratatui::widgets::Paragraph::new(lines), area);
        }
        (_, Mode::Review(open)) => {
            let Some((draft, _)) = &open.draft else {
                return buttons(frame, area, &review::buttons(open), drawn);
            };
            let place = review::tail(&review::place_of(draft), 36);
            let heading = Line::from(vec![
                format!(" Comment on {place}").bold(),
                "  Enter keep · Ctrl-J new line".dim(),
            ]);
            let lines = [vec![heading], reply_lines(&draft.text, area.width)].concat();
            return frame.render_widget(ratatui::widgets::Paragraph::new(lines), area);
        }
        (_, Mode::Open { filter, .. }) => {
            text_field("Find:", filter, "  type to search · Enter choose · Esc back")
        }
        (_, Mode::Task) => {
            " Enter start · Tab branch · ← → agent · ↑ ↓ repo · Ctrl-J new line · Esc later"
                .dim()
                .into()
        }
        (_, Mode::TypingInPane) => {
            let stop = ("Ctrl-]", "Stop typing", Action::ToggleTyping);
            return buttons(frame, area, &[detail::buttons(model), vec![stop]].concat(), drawn);
        }
        (_, Mode::Help | Mode::Warnings) => {
            return buttons(frame, area, &[("Esc", "Back", Action::Close)], drawn);
        }
        (_, Mode::Browse) => {
            let mut all = detail::buttons(model);
            if model.shown_request().is_none() && model.session().is_some() {
                all.insert(0, GO);
            }
            all.extend(BROWSING.into_iter().chain([HELP]));
            return buttons(frame, area, &all, drawn);
        }
    };
    frame.render_widget(line, area);
}

fn button_width((key, label, _): &Button) -> u16 {
    (text::width(key) + text::width(label) + 3) as u16
}

/// As many as fit in one line, from the first. The last is always there.
fn buttons(frame: &mut Frame, area: Rect, buttons: &[Button], drawn: &mut Drawn) {
    let Some((last, others)) = buttons.split_last() else { return };
    let mut room = area.width.saturating_sub(button_width(last));
    let fitting = others.iter().take_while(|button| {
        room.checked_sub(button_width(button)).map(|left| room = left).is_some()
    });
    let mut x = area.x;
    for button @ (key, label, action) in fitting.chain([last]) {
        let place = Rect { x, width: button_width(button), ..area }.intersection(area);
        x = place.right();
        let line =
            Line::from(vec![Span::from(format!(" {key}")).bold(), format!(" {label} ").into()]);
        frame.render_widget(line, place);
        drawn.targets.push((place, action.clone()));
    }
}

fn agent_style(agent: &str) -> Style {
    Style::new().fg(match beacon_agents::profile(agent).map(|profile| profile.colour) {
        Some(Colour::Magenta) => Color::Magenta,
        Some(Colour::Cyan) => Color::Cyan,
        Some(Colour::Blue) => Color::Blue,
        Some(Colour::Green) => Color::Green,
        Some(Colour::Red) => Color::Red,
        Some(Colour::Yellow) => Color::Yellow,
        None => Color::Reset,
    })
}

/// The first of `height` lines to draw, so that the one at `index` shows.
fn window(index: usize, length: usize, height: usize) -> usize {
    index.saturating_sub(height / 2).min(length.saturating_sub(height))
}

pub fn state_style(state: State) -> Style {
    match state {
        State::Attention => Style::new().yellow().bold(),
        State::Failed => Style::new().red().bold(),
        State::Ready => Style::new().green(),
        State::Working | State::Background => Style::new().light_blue(),
        _ => Style::new().dim(),
    }
}
