//! The review screen.

use beacon_proto::v1::{ChangedFile, Comment};
use beacon_system::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders};
use similar::{ChangeTag, TextDiff};

use super::detail::{fold, wrap};
use super::{Button, window};
use crate::model::{Action, Drawn, Model};
use crate::review::{self, Code, Kind, Review, Row, SCOPES};

/// From this width, the files also have a list beside the diff.
const WIDE: u16 = 130;
const LIST_WIDTH: u16 = 40;
/// The cursor, a line's number and its sign.
const GUTTER: usize = 9;
/// A longer line is cut, and not compared word by word.
const MAX_LINE_BYTES: usize = 1000;
/// Rows that stay in view above the cursor, and below it.
const MARGIN: usize = 3;

pub fn buttons(review: &Review) -> Vec<Button> {
    let is_on_comment =
        review.rows.get(review.cursor).is_some_and(|it| matches!(it.kind, Kind::Comment(_)));
    let all = [
        (true, ("Enter", if is_on_comment { "Edit" } else { "Comment" }, review::Action::Comment)),
        (is_on_comment, ("x", "Delete", review::Action::Delete)),
        (!review.comments.is_empty(), ("r", "Send", review::Action::Send)),
        (!is_on_comment, ("←→", "File", review::Action::OtherFile(1))),
        (true, ("Tab", "View", review::Action::Show((review.scope + 1) % SCOPES.len()))),
        (true, ("d", "Diff", review::Action::Page)),
        (true, ("f", "Finish", review::Action::Finish)),
    ];
    let shown = all.into_iter().filter(|(is_shown, _)| *is_shown);
    let shown = shown.map(|(_, (key, label, action))| (key, label, Action::InReview(action)));
    shown.chain([("Esc", "Back", Action::Close)]).collect()
}

pub fn draw(frame: &mut Frame, area: Rect, model: &Model, review: &Review, drawn: &mut Drawn) {
    let [top, rule, body] =
        Layout::vertical([Constraint::Length(1), Constraint::Length(1), Constraint::Fill(1)])
            .areas(area);
    header(frame, top, model, review, drawn);
    let files = review.diff().map_or(&[][..], |diff| &diff.files);
    let current = review.rows.get(review.cursor).map_or(0, |row| row.file);
    let place = files
        .get(current)
        .map(|file| format!(" {} of {}: {} ", current + 1, files.len(), name(file)));
    let place = tail(&place.unwrap_or_default(), area.width.into());
    frame.render_widget(
        Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(place.not_dim()),
        rule,
    );
    let list_width = if area.width >= WIDE && files.len() > 1 { LIST_WIDTH } else { 0 };
    let [list, body] =
        Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)]).areas(body);
    file_list(frame, list, review, current, drawn);
    drawn.detail = body;
    if review.rows.is_empty() {
        let why =
            review.diffs[review.scope].as_ref().err().map_or("Nothing has changed", String::as_str);
        return frame.render_widget(format!("  {}.", text::line(why)), body);
    }
    let lines = |at: usize| row_lines(review, files, at, body.width.into());
    // The view moves only as far as it must.
    let mut first = model.drawn.review_top.min(review.cursor.saturating_sub(MARGIN));
    let last = (review.cursor + MARGIN).min(review.rows.len() - 1);
    let mut room = usize::from(body.height);
    let fits = |at: &usize| room.checked_sub(lines(*at).len()).map(|left| room = left).is_some();
    let earliest = (first..=last).rev().take_while(fits).last().unwrap_or(last);
    let is_jump = earliest > first + 1 && matches!(review.rows[review.cursor].kind, Kind::Heading);
    first =
        if is_jump { review.cursor.saturating_sub(MARGIN) } else { earliest.min(review.cursor) };
    drawn.review_top = first;
    let all =
        (first..review.rows.len()).flat_map(|at| lines(at).into_iter().map(move |line| (at, line)));
    for (place, (at, line)) in body.rows().zip(all) {
        frame.render_widget(line, place);
        drawn.targets.push((place, Action::InReview(review::Action::GoToRow(at))));
    }
}

fn header(frame: &mut Frame, area: Rect, model: &Model, review: &Review, drawn: &mut Drawn) {
    let mut x = area.x;
    for (index, ((_, word), diff)) in SCOPES.iter().zip(&review.diffs).enumerate() {
        let count = diff.as_ref().map_or("–".to_owned(), |diff| diff.files.len().to_string());
        let tab = format!(" {word} {count} ");
        let place = Rect { x, width: text::width(&tab) as u16 + 2, ..area }.intersection(area);
        frame.render_widget(
            if index == review.scope { tab.bold().reversed() } else { tab.dim() },
            place,
        );
        drawn.targets.push((place, Action::InReview(review::Action::Show(index))));
        x = place.right();
    }
    let label = model.find(&review.session).map_or("", |session| &session.label);
    let comments = (!review.comments.is_empty())
        .then(|| format!(" · {}", text::count(review.comments.len(), "comment")));
    let rest = Rect { x, width: area.right() - x, ..area };
    let about = tail(&format!("{label}{} ", comments.unwrap_or_default()), rest.width.into());
    frame.render_widget(Line::from(about.bold()).right_aligned(), rest);
}

fn file_list(frame: &mut Frame, area: Rect, review: &Review, current: usize, drawn: &mut Drawn) {
    let files = review.diff().map_or(&[][..], |diff| &diff.files);
    let block = Block::new().borders(Borders::RIGHT).border_style(Style::new().dim());
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let first = window(current.min(files.len()), files.len(), area.height.into());
    for (place, (index, file)) in inner.rows().zip(files.iter().enumerate().skip(first)) {
        let line = file_line(file, review, inner.width.into());
        frame.render_widget(
            if index == current { Line::from(line.to_string()).reversed() } else { line },
            place,
        );
        drawn.targets.push((place, Action::InReview(review::Action::GoToFile(index))));
    }
}

fn file_line(file: &ChangedFile, review: &Review, width: usize) -> Line<'static> {
    let has_comment = review.comments.iter().any(|comment| comment.path == file.path);
    let (added, removed) = match file.opaque {
        true => (String::new(), " not text ".to_owned()),
        false => (format!(" +{}", file.added), format!(" −{} ", file.removed)),
    };
    let room = width.saturating_sub(text::width(&added) + text::width(&removed) + 5);
    let mark = if has_comment { "● " } else { "  " }.yellow();
    Line::from(vec![
        mark,
        text::pad(&tail(&name(file), room), room).into(),
        added.green(),
        removed.red(),
    ])
}

fn row_lines(
    review: &Review,
    files: &[ChangedFile],
    at: usize,
    width: usize,
) -> Vec<Line<'static>> {
    let Row { file, kind } = &review.rows[at];
    let room = width.saturating_sub(GUTTER).max(1);
    let indent = |line: Line<'static>| {
        Line::from_iter([" ".repeat(GUTTER - 1).into()].into_iter().chain(line.spans))
    };
    let mut lines = match kind {
        Kind::Entry => vec![file_line(&files[*file], review, width.min(100).saturating_sub(1))],
        Kind::Heading => {
            let title = format!(" {} ", tail(&name(&files[*file]), width.saturating_sub(8)));
            let rule = "━".repeat(width.saturating_sub(text::width(&title) + 6));
            vec![Line::from(vec!["━━".into(), title.into(), rule.into()]).bold()]
        }
        Kind::Gap(function) => vec![format!("     ⋯  {}", text::fit(function, room)).cyan().into()],
        Kind::Note(note) => vec![indent(note.dim().into())],
        Kind::Code(code) => code_lines(code, room),
        Kind::Comment(index) => {
            let comment = &review.comments[*index];
            let place = files.get(*file).is_none().then(|| format!("{}: ", place_of(comment)));
            let words = place.unwrap_or_default() + &comment.text;
            let lines = words
                .lines()
                .flat_map(|line| wrap(line, room.saturating_sub(2), Style::new().yellow().bold()));
            lines
                .map(|line| Line::from_iter(["      ┃".yellow()].into_iter().chain(line.spans)))
                .collect()
        }
    };
    for line in &mut lines {
        line.spans.insert(0, if at == review.cursor { "›".bold().reversed() } else { " ".into() });
    }
    let is_after_other = matches!(kind, Kind::Heading) && at > 0;
    is_after_other.then(Line::default).into_iter().chain(lines).collect()
}

fn code_lines(code: &Code, room: usize) -> Vec<Line<'static>> {
    let style = match code.sign {
        '+' => Style::new().green(),
        '-' => Style::new().red(),
        _ => Style::new(),
    };
    let shown = |text: &str| text::printable(text).replace('\t', "    ");
    let cut = &code.text[..code.text.floor_char_boundary(MAX_LINE_BYTES)];
    let mut spans = vec![Span::styled(shown(cut), style)];
    spans.extend((cut.len() < code.text.len()).then(|| "…".dim()));
    if let Some(other) =
        code.counterpart.as_ref().filter(|other| other.len().max(code.text.len()) <= MAX_LINE_BYTES)
    {
        let (other, own) = (words(other), words(&code.text));
        let diff = TextDiff::from_slices(&other, &own);
        // Lines that have little in common are not the same line.
        if diff.ratio() > 0.55 {
            let own = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Delete);
            let style_of = |tag| if tag == ChangeTag::Insert { style.reversed() } else { style };
            spans = own
                .map(|change| Span::styled(shown(change.value()), style_of(change.tag())))
                .collect();
        }
    }
    let mut rows = fold(&Line::from(spans), room);
    rows.resize_with(rows.len().max(1), Line::default);
    for (index, row) in rows.iter_mut().enumerate() {
        let number = if index == 0 { code.number.to_string() } else { String::new() };
        row.spans.splice(
            ..0,
            [format!("{number:>5} ").dim(), Span::styled(format!("{} ", code.sign), style)],
        );
    }
    rows
}

/// Each name, and each character between names.
fn words(line: &str) -> Vec<&str> {
    let is_of_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = line;
    let next = || {
        let first = rest.chars().next()?;
        let length = rest.find(|c| !is_of_name(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    };
    std::iter::from_fn(next).collect()
}

pub fn place_of(comment: &Comment) -> String {
    if comment.line == 0 {
        comment.path.clone()
    } else {
        format!("{}:{}", comment.path, comment.line)
    }
}

fn name(file: &ChangedFile) -> String {
    file.old_path.as_ref().map_or(file.path.clone(), |old| format!("{old} → {}", file.path))
}

/// A path gives up its start, since its end tells it from the others.
pub fn tail(path: &str, columns: usize) -> String {
    let reversed = |text: &str| String::from_iter(text.chars().rev());
    if text::width(path) + 2 <= columns {
        text::printable(path)
    } else {
        reversed(&text::fit(&reversed(path), columns))
    }
}
