//! Lays out an agent's Markdown as lines of styled text, for any frontend to draw.

use beacon_system::text;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub is_strong: bool,
    pub is_italic: bool,
    pub is_code: bool,
    pub is_faint: bool,
    pub is_struck: bool,
}

/// A line that has yet to be wrapped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Its indent, and its bullet if it has one.
    pub margin: String,
    /// It is a row of a table, whose columns line up only in letters of one width.
    pub is_row: bool,
    pub runs: Vec<(String, Look)>,
}

#[derive(Default)]
struct Layout {
    lines: Vec<Line>,
    line: Line,
    /// One for each tag that is open.
    looks: Vec<Look>,
    margins: Vec<String>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    /// The rows of the open table.
    table: Vec<Vec<Line>>,
}

const FAINT: Look =
    Look { is_faint: true, is_strong: false, is_italic: false, is_code: false, is_struck: false };
const MAX_MARGINS: usize = 8;

pub fn lines(markdown: &str) -> Vec<Line> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut layout = Layout::default();
    for event in Parser::new_ext(markdown, options) {
        let look = layout.look();
        match event {
            Event::Start(tag) => layout.open(tag),
            Event::End(tag) => layout.close(tag),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                layout.add(&words, look)
            }
            Event::Code(words) => layout.add(&words, Look { is_code: true, ..look }),
            Event::SoftBreak | Event::HardBreak => layout.add("\n", look),
            Event::TaskListMarker(is_done) => {
                layout.add(if is_done { "[x] " } else { "[ ] " }, look)
            }
            Event::Rule => layout.add("────────\n\n", FAINT),
            _ => {}
        }
    }
    while layout.lines.pop_if(|line| line.runs.is_empty()).is_some() {}
    layout.lines
}

impl Layout {
    fn look(&self) -> Look {
        self.looks.last().copied().unwrap_or_default()
    }

    fn open(&mut self, tag: Tag) {
        let mut look = self.look();
        match tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => look.is_strong = true,
            Tag::Emphasis => look.is_italic = true,
            Tag::Strikethrough => look.is_struck = true,
            Tag::CodeBlock(_) => {
                look.is_code = true;
                self.indent("  ".to_owned());
            }
            Tag::BlockQuote(_) => self.indent("│ ".to_owned()),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let bullet = number.map(|next| format!("{}. ", std::mem::replace(next, *next + 1)));
                self.indent(bullet.unwrap_or("• ".to_owned()));
            }
            Tag::Link { ref dest_url, .. } | Tag::Image { ref dest_url, .. } => {
                self.links.push(dest_url.to_string())
            }
            _ => {}
        }
        if matches!(tag, Tag::TableHead | Tag::TableRow) {
            self.table.push(Vec::new());
        }
        self.looks.push(look);
    }

    fn close(&mut self, tag: TagEnd) {
        self.looks.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::CodeBlock | TagEnd::BlockQuote(_) => {
                self.end_block();
                self.margins.pop();
            }
            TagEnd::Item => {
                self.end_open_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.end_block();
                }
            }
            TagEnd::Link | TagEnd::Image => {
                let address = self.links.pop().unwrap_or_default();
                if self.line.runs.last().is_none_or(|(words, _)| *words != address) {
                    self.add(&format!(" ({address})"), FAINT);
                }
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let width = |cell: &Line| cell.runs.iter().map(|(words, _)| words.width()).sum::<usize>();
        let widest =
            |column| table.iter().filter_map(|row| row.get(column)).map(width).max().unwrap_or(0);
        let widths = Vec::from_iter((0..table.first().map_or(0, Vec::len)).map(widest));
        for row in &table {
            for (column, (cell, room)) in row.iter().zip(&widths).enumerate() {
                self.line.runs.extend(cell.runs.iter().cloned());
                if column + 1 < widths.len() {
                    self.add(&(" ".repeat(room - width(cell)) + " │ "), FAINT);
                }
            }
            self.line.is_row = true;
            self.end_line();
        }
        self.end_block();
    }

    fn indent(&mut self, margin: String) {
        self.end_open_line();
        self.margins.push(margin);
    }

    fn add(&mut self, words: &str, look: Look) {
        for (index, part) in words.replace('\r', "").split('\n').enumerate() {
            if index > 0 {
                self.end_line();
            }
            if !part.is_empty() {
                self.line.runs.push((text::printable(part).replace('\t', "    "), look));
            }
        }
    }

    /// A bullet shows on its item's first line alone.
    fn end_line(&mut self) {
        self.line.margin = self.margins.iter().take(MAX_MARGINS).map(String::as_str).collect();
        self.lines.push(std::mem::take(&mut self.line));
        for margin in
            self.margins.iter_mut().take(MAX_MARGINS).filter(|margin| !margin.starts_with('│'))
        {
            *margin = " ".repeat(margin.width());
        }
    }

    fn end_open_line(&mut self) {
        if !self.line.runs.is_empty() {
            self.end_line();
        }
    }

    fn end_block(&mut self) {
        self.end_open_line();
        if self.lines.last().is_some_and(|line| !line.runs.is_empty()) {
            self.lines.push(Line::default());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn marks_become_layout_and_no_word_is_lost() {
        let source =
            "# Done\n1. **a** <b>\n   - [x](y)\n2. `c`\n\n```\nd\x1b\n```\n|e|ff|\n|-|-|\n|ggg|h|";
        let plain = |line: super::Line| {
            line.margin + &String::from_iter(line.runs.into_iter().map(|it| it.0))
        };
        let lines = Vec::from_iter(super::lines(source).into_iter().map(plain));
        assert_eq!(
            lines.join("\n"),
            "Done\n\n1. a <b>\n   • x (y)\n2. c\n\n  d\u{fffd}\n\ne   │ ff\nggg │ h"
        );
    }
}
