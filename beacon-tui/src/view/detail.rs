//! The selected session: its request in full, or its pane.

use ansi_to_tui::IntoText;
use beacon_client::offers::SessionOffers;
use beacon_client::words::SessionWords;
use beacon_client::work::WorkWords;
use beacon_proto::v1::{AnswerRoute, Format, Request, RequestKind, Session};
use beacon_system::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Paragraph};
use unicode_width::UnicodeWidthChar;

use super::Button;
use crate::model::{Action, Drawn, Mode, Model};

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, drawn: &mut Drawn) {
    let Some(session) = model.session() else { return };
    let request = model.shown_request();
    let is_typing = matches!(model.mode, Mode::TypingInPane);
    let queue = model.queue();
    let [rule, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let width = usize::from(body.width).saturating_sub(2);
    let lines = match request.filter(|_| !model.shows_pane()) {
        Some(request) if model.shows_question() && model.answer_method().is_some() => {
            question_lines(model, request, width)
        }
        Some(request) => request_lines(session, request, width),
        None if model.shows_answer() => super::answer::lines(&model.reading.lines, width),
        None => pane_lines(model, session)
            .iter()
            .flat_map(|line| fold(line, body.width.into()))
            .collect(),
    };
    let most = lines.len().saturating_sub(body.height.into());
    let scroll = model.scroll.min(most);
    let first = if model.shows_pane() { most - scroll } else { scroll };
    frame.render_widget(
        Paragraph::new(Vec::from_iter(lines.into_iter().skip(first).take(body.height.into()))),
        body,
    );
    drawn.detail = area;
    drawn.max_scroll = most;

    let what = match queue.iter().position(|(_, queued)| Some(*queued) == request) {
        _ if is_typing => "Typing in".to_owned(),
        Some(index) if !model.shows_pane() => format!("Request {} of {}:", index + 1, queue.len()),
        _ if model.shows_answer() => "Answer:".to_owned(),
        _ => "Pane:".to_owned(),
    };
    let below = if first < most { format!(" {} more ↓ ", most - first) } else { String::new() };
    let title = format!(
        "{what} {} · {} · {}",
        beacon_agents::label(&session.agent),
        session.label.as_str(),
        session.location().as_deref().unwrap_or("no pane")
    );
    let counts = session.work.as_ref().and_then(|work| work.counts());
    let title = title + &counts.map(|counts| format!(" · {counts}")).unwrap_or_default();
    let title = text::fit(&title, usize::from(area.width).saturating_sub(below.len() + 3));
    let block = Block::new().borders(Borders::TOP).border_type(if is_typing {
        BorderType::Double
    } else {
        BorderType::Plain
    });
    let block = block.border_style(Style::new().dim()).title(format!(" {title} ").bold().not_dim());
    frame.render_widget(block.title(Line::from(below.bold().not_dim()).right_aligned()), rule);
}

/// What can be done with the request or the answer on show.
pub fn buttons(model: &Model) -> Vec<Button> {
    model.shown_request().map_or_else(
        || answer_buttons(model),
        |request| request_buttons(model, request, model.queue().len()),
    )
}

fn answer_buttons(model: &Model) -> Vec<Button> {
    let other = ("Tab", if model.shows_pane() { "Answer" } else { "Pane" }, Action::TogglePane);
    let all = [
        ("r", "Reply", Action::Write),
        other,
        ("v", "Review", Action::Review),
        ("f", "Finish", Action::Finish),
        ("s", "Snooze", Action::Snooze),
        ("u", "Unread", Action::MarkUnread),
    ];
    let is_offered = !model.reading.lines.is_empty() && matches!(model.mode, Mode::Browse);
    let works = |(.., action): &Button| match (action, model.session()) {
        (Action::Write, Some(session)) => session.can_reply(),
        (Action::TogglePane, Some(session)) => !session.is_in_plain_terminal(),
        _ => true,
    };
    all.into_iter().filter(|button| is_offered && works(button)).collect()
}

fn question_lines(model: &Model, request: &Request, width: usize) -> Vec<Line<'static>> {
    let questions = request.questions();
    let Some(question) = model.choosing.current(questions) else { return Vec::new() };
    let how = if question.multiple {
        "numbers tick options, and Enter goes on"
    } else {
        "a number chooses"
    };
    let heading = match model.choosing.made.len() + 1 {
        _ if questions.len() == 1 => format!("question · {how}"),
        1 => format!("question 1 of {} · {how}", questions.len()),
        number => format!("question {number} of {} · {how} · Backspace goes back", questions.len()),
    };
    let mut lines = wrap(&heading, width, Style::new().dim());
    lines.extend(question.text.lines().flat_map(|line| wrap(line, width, Style::new().bold())));
    for (option, number) in question.options.iter().zip(1..) {
        let tick = if model.choosing.ticked.contains(&option.label) { "[x] " } else { "[ ] " };
        let about = if option.description.is_empty() {
            String::new()
        } else {
            format!(": {}", option.description)
        };
        let words = text::line(&format!(
            "{}{}{about}",
            if question.multiple { tick } else { "" },
            option.label
        ));
        lines.extend(wrap(&format!("  {number}. {words}"), width, Style::new()));
    }
    lines
}

fn request_buttons(model: &Model, request: &Request, queued: usize) -> Vec<Button> {
    let method = model.answer_method();
    let is_typing = matches!(model.mode, Mode::TypingInPane);
    let can_decide = method.is_some() && request.kind() != RequestKind::Question;
    let is_ticking = !model.choosing.ticked.is_empty();
    let (takes_words, words) = match request.kind() {
        RequestKind::Question => (method.is_some(), "Own words"),
        RequestKind::Plan => (method.is_some(), "Feedback"),
        _ => (method == Some(AnswerRoute::Hook), "Reason"),
    };
    let all = [
        (can_decide, ("y", "Approve", Action::Approve)),
        (can_decide, ("n", "Deny", Action::Deny)),
        (takes_words && !is_typing, ("r", words, Action::Write)),
        (is_ticking, ("Enter", "Go on", Action::ConfirmTicks)),
        (!is_ticking, ("Enter", "Go to", Action::Jump)),
        (true, ("x", "Dismiss", Action::Dismiss)),
        (queued > 1 && !is_typing, ("←", "Prev", Action::OtherRequest(-1))),
        (queued > 1 && !is_typing, ("→", "Next", Action::OtherRequest(1))),
        (
            !is_typing,
            ("Tab", if model.shows_pane() { "Request" } else { "Pane" }, Action::TogglePane),
        ),
    ];
    // While typing in the pane, the keys are the agent's and the buttons are the mouse's.
    let shown = all.into_iter().filter(|(shown, _)| *shown);
    shown
        .map(|(_, (key, label, action))| (if is_typing { "▸" } else { key }, label, action))
        .collect()
}

fn request_lines(session: &Session, request: &Request, width: usize) -> Vec<Line<'static>> {
    let ask = request.ask.clone().unwrap_or_default();
    let Some(body) = &ask.body else {
        let need = Session { requests: vec![request.clone()], ..session.clone() }
            .need()
            .unwrap_or_default();
        return [
            wrap(&need, width, Style::new().bold()),
            wrap("Beacon does not have its text. Tab shows its pane.", width, Style::new()),
        ]
        .concat();
    };
    let heading = [Some(ask.kind().word()), ask.tool.clone()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ");
    let mut lines = wrap(&heading, width, Style::new().dim());
    for term in &body.terms {
        lines.extend(wrap(term, width, Style::new().yellow()));
    }
    for line in body.text.lines() {
        let style = match (body.format(), line.chars().next()) {
            (Format::Diff, Some('+')) => Style::new().green(),
            (Format::Diff, Some('-')) => Style::new().red(),
            (Format::Command, _) => Style::new().bold(),
            _ => Style::new(),
        };
        lines.extend(wrap(line, width, style));
    }
    if body.cut {
        lines.extend(wrap(
            "The rest is too long to show. See it in its pane.",
            width,
            Style::new().bold(),
        ));
    }
    lines
}

/// Breaks at a space where it can, and never drops a character: this is what gets approved.
pub fn wrap(line: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    let mut row = String::new();
    let mut used = 0;
    for word in text::printable(line).replace('\t', "    ").split_inclusive(' ') {
        let length: usize = word.chars().filter_map(UnicodeWidthChar::width).sum();
        for (index, c) in word.chars().enumerate() {
            let columns = c.width().unwrap_or(0);
            let needed = if index == 0 && length <= width { length } else { columns };
            if used > 0 && used + needed > width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push(c);
            used += columns;
        }
    }
    rows.push(row);
    rows.into_iter().map(|row| Line::styled(format!(" {row}"), style)).collect()
}

fn pane_lines(model: &Model, session: &Session) -> Vec<Line<'static>> {
    if session.pane.is_none() && session.place.is_some() {
        return vec![Line::from(" A live view needs tmux. Enter goes to its terminal.".dim())];
    }
    if session.pane.is_none() {
        let why = session.binding.as_ref().map_or("", |binding| &binding.description);
        return vec![Line::from(format!(" No pane: {}.", text::line(why)).dim())];
    }
    let capture = model.preview.as_ref().filter(|(id, _)| *id == session.id);
    let mut lines = capture
        .and_then(|(_, capture)| without_links(&capture.text).into_text().ok())
        .unwrap_or_default()
        .lines;
    for span in lines.iter_mut().flat_map(|line| &mut line.spans) {
        span.content = text::printable(&span.content).into();
    }
    let is_blank = |line: &Line| line.to_string().trim().is_empty();
    while lines.pop_if(|line| is_blank(line)).is_some() {}
    // A full-screen agent pads its answer away from its prompt. Typing keeps its layout.
    if !matches!(model.mode, Mode::TypingInPane) {
        lines.dedup_by(|a, b| is_blank(a) && is_blank(b));
    }
    lines
}

/// A pane is often wider than the popup. Its text goes on in another row, and its rules are cut.
pub fn fold(line: &Line, width: usize) -> Vec<Line<'static>> {
    let mut rows = Vec::new();
    let mut row = Line::default();
    let mut used = 0;
    for grapheme in line.styled_graphemes(Style::new()) {
        let span = Span::styled(grapheme.symbol.to_owned(), grapheme.style);
        if used > 0 && used + span.width() > width {
            rows.push(std::mem::take(&mut row));
            used = 0;
        }
        used += span.width();
        row.push_span(span);
    }
    rows.push(row);
    let is_rule = |row: &mut Line| {
        row.to_string().chars().all(|c| matches!(c, ' ' | '\u{2500}'..='\u{259f}'))
    };
    while rows.len() > 1 && rows.pop_if(is_rule).is_some() {}
    rows
}

/// Newer tmux also captures hyperlinks, which are no colours.
fn without_links(screen: &str) -> String {
    let mut parts = screen.split("\x1b]8;");
    parts
        .next()
        .into_iter()
        .chain(parts.map(|part| part.split_once("\x1b\\").map_or("", |(_, rest)| rest)))
        .collect()
}
