//! An agent's answer, wrapped to the popup's width.

use beacon_client::markdown::{self, Look};
use beacon_system::text;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

/// Prose is hard to read in longer lines.
const MAX_WIDTH: usize = 120;

pub fn lines(answer: &[markdown::Line], width: usize) -> Vec<Line<'static>> {
    answer.iter().flat_map(|line| wrap(line, width.min(MAX_WIDTH))).collect()
}

fn wrap(line: &markdown::Line, width: usize) -> Vec<Line<'static>> {
    let indent = line.margin.chars().count();
    let room = width.saturating_sub(indent).max(8);
    let mut rows = Vec::new();
    let mut row = Line::from(format!(" {}", line.margin));
    let mut used = 0;
    for (words, look) in &line.runs {
        let mut run = String::new();
        for word in words.split_inclusive(' ') {
            let length = text::width(word.trim_end());
            for (index, c) in word.chars().enumerate() {
                let columns = c.width().unwrap_or(0);
                let needed = if index == 0 && length <= room { length } else { columns };
                if used > 0 && used + needed > room && c != ' ' {
                    row.push_span(Span::styled(std::mem::take(&mut run), style(*look)));
                    rows.push(std::mem::replace(&mut row, Line::from(" ".repeat(indent + 1))));
                    used = 0;
                }
                run.push(c);
                used += columns;
            }
        }
        row.push_span(Span::styled(run, style(*look)));
    }
    rows.push(row);
    rows
}

fn style(look: Look) -> Style {
    let parts = [
        (look.is_strong, Style::new().bold()),
        (look.is_italic, Style::new().italic()),
        (look.is_code, Style::new().cyan()),
        (look.is_faint, Style::new().dim()),
        (look.is_struck, Style::new().crossed_out()),
    ];
    parts
        .into_iter()
        .filter(|(applies, _)| *applies)
        .fold(Style::new(), |all, (_, part)| all.patch(part))
}
