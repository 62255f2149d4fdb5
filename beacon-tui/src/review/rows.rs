//! A diff as the rows of the review screen.

use beacon_proto::v1::{ChangedFile, Comment, GetDiffResponse};
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

pub struct Row {
    /// Its place among the diff's files.
    pub file: usize,
    pub kind: Kind,
}

pub enum Kind {
    /// In the list of files at the top.
    Entry,
    Heading,
    /// Between two hunks, with the function that the next is in.
    Gap(String),
    Note(&'static str),
    Code(Code),
    /// Its place among the comments.
    Comment(usize),
}

pub struct Code {
    pub sign: char,
    /// In the file as it is or, if the line has been removed, as it was.
    pub number: u32,
    pub text: String,
    /// The line that it replaces, or that replaces it.
    pub counterpart: Option<String>,
}

impl Row {
    /// An empty comment on this row, if it can have one.
    pub fn new_comment(&self, files: &[ChangedFile]) -> Option<Comment> {
        let path = files.get(self.file)?.path.clone();
        match &self.kind {
            Kind::Heading | Kind::Note(_) => Some(Comment { path, ..Comment::default() }),
            Kind::Code(Code { sign, number, text, .. }) => Some(Comment {
                path,
                line: *number,
                removed: *sign == '-',
                code: text.clone(),
                text: String::new(),
            }),
            Kind::Entry | Kind::Gap(_) | Kind::Comment(_) => None,
        }
    }
}

/// A comment follows its line, also if that has moved. One whose line has gone stands at the top.
pub fn rows(diff: &GetDiffResponse, comments: &[Comment]) -> Vec<Row> {
    let mut bodies = Vec::from_iter(diff.files.iter().map(|_| Vec::new()));
    let mut next = 0;
    for patch in PatchSet::parse(&diff.patch, ParseOptions::gitdiff()).map_while(Result::ok) {
        let path = match patch.operation() {
            FileOperation::Rename { to, .. } | FileOperation::Copy { to, .. } => to.as_ref(),
            FileOperation::Modify { modified: path, .. }
            | FileOperation::Create(path)
            | FileOperation::Delete(path) => {
                path.split_once('/').map_or(path.as_ref(), |(_, path)| path)
            }
        };
        let Some(skipped) = diff.files[next..].iter().position(|file| file.path == path) else {
            continue;
        };
        next += skipped;
        for hunk in patch.patch().as_text().into_iter().flat_map(|text| text.hunks()) {
            add_hunk(&mut bodies[next], hunk);
        }
    }
    let entries = (0..diff.files.len()).filter(|_| diff.files.len() > 1);
    let mut rows = Vec::from_iter(entries.map(|file| Row { file, kind: Kind::Entry }));
    for (file, (about, body)) in diff.files.iter().zip(bodies).enumerate() {
        let note = body.is_empty().then(|| Kind::Note(why_empty(about)));
        rows.extend(
            [Kind::Heading].into_iter().chain(note).chain(body).map(|kind| Row { file, kind }),
        );
    }
    for (index, comment) in comments.iter().enumerate().rev() {
        let own = |row: &Row| row.new_comment(&diff.files).filter(|it| is_same_line(it, comment));
        let distances = rows
            .iter()
            .enumerate()
            .filter_map(|(at, row)| Some((own(row)?.line.abs_diff(comment.line), at)));
        let (at, file) = distances.min().map_or((0, usize::MAX), |(_, at)| (at + 1, rows[at].file));
        rows.insert(at, Row { file, kind: Kind::Comment(index) });
    }
    rows
}

fn is_same_line(one: &Comment, other: &Comment) -> bool {
    let key = |it: &Comment| (it.line == 0, it.removed);
    one.path == other.path && one.code == other.code && key(one) == key(other)
}

fn why_empty(file: &ChangedFile) -> &'static str {
    match file {
        ChangedFile { opaque: true, .. } => "It is binary, too large, or behind a filter.",
        ChangedFile { added: 0, removed: 0, .. } => "No line has changed.",
        _ => "The diff is too long to show this file.",
    }
}

fn add_hunk(body: &mut Vec<Kind>, hunk: &diffy::Hunk<'_, str>) {
    let (mut old, mut new) = (hunk.old_range().start() as u32, hunk.new_range().start() as u32);
    if new > 1 {
        body.push(Kind::Gap(hunk.function_context().unwrap_or_default().trim().to_owned()));
    }
    let mut lines = Vec::new();
    for line in hunk.lines() {
        let (sign, number, text) = match line {
            diffy::Line::Context(text) => (' ', new, text),
            diffy::Line::Delete(text) => ('-', old, text),
            diffy::Line::Insert(text) => ('+', new, text),
        };
        old += u32::from(sign != '+');
        new += u32::from(sign != '-');
        let text = text.trim_end_matches(['\n', '\r']).to_owned();
        lines.push(Code { sign, number, text, counterpart: None });
    }
    for change in lines.split_mut(|line| line.sign == ' ') {
        let removed = change.iter().take_while(|line| line.sign == '-').count();
        let (before, after) = change.split_at_mut(removed);
        for (before, after) in before.iter_mut().zip(after) {
            (before.counterpart, after.counterpart) =
                (Some(after.text.clone()), Some(before.text.clone()));
        }
    }
    body.extend(lines.into_iter().map(Kind::Code));
}
