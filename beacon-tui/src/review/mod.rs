//! The review screen: a worktree's diff, and the person's comments on its lines.

mod rows;

use beacon_proto::v1::{Comment, DiffScope, GetDiffResponse};
use ratatui::crossterm::event::KeyCode;

pub use rows::{Code, Kind, Row};

/// In the order that Tab goes through them.
pub const SCOPES: [(DiffScope, &str); 3] =
    [(DiffScope::Unspecified, "All"), (DiffScope::Turn, "Last turn"), (DiffScope::New, "New")];

/// A diff, or why there is none.
pub type Loaded = Result<GetDiffResponse, String>;

pub struct Review {
    pub session: String,
    /// One for each of [`SCOPES`].
    pub diffs: [Loaded; 3],
    pub scope: usize,
    pub comments: Vec<Comment>,
    pub rows: Vec<Row>,
    pub cursor: usize,
    /// The comment that is being typed, and its place among the others if it had one.
    pub draft: Option<(Comment, Option<usize>)>,
    /// A second press must not send them again.
    pub is_sending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Move(isize),
    OtherFile(isize),
    GoToRow(usize),
    GoToFile(usize),
    Show(usize),
    Comment,
    Delete,
    Send,
    Page,
    Finish,
}

/// What the review asks of the popup.
pub enum Want {
    /// Its comments have changed.
    Keep,
    Send,
    Page(String),
    Finish,
}

impl Review {
    pub fn new(session: String, diffs: [Loaded; 3]) -> Review {
        let comments = diffs[0].as_ref().map(|diff| diff.comments.clone()).unwrap_or_default();
        let mut review = Review {
            session,
            diffs,
            scope: 0,
            comments,
            rows: Vec::new(),
            cursor: 0,
            draft: None,
            is_sending: false,
        };
        review.lay_out();
        review
    }

    pub fn diff(&self) -> Option<&GetDiffResponse> {
        self.diffs[self.scope].as_ref().ok()
    }

    fn lay_out(&mut self) {
        self.rows = rows::rows(self.diff().unwrap_or(&GetDiffResponse::default()), &self.comments);
        self.cursor = self.cursor.min(self.rows.len().saturating_sub(1));
    }

    pub fn action_of(&self, key: KeyCode, page: isize) -> Option<Action> {
        Some(match key {
            KeyCode::Up | KeyCode::Char('k') => Action::Move(-1),
            KeyCode::Down | KeyCode::Char('j') => Action::Move(1),
            KeyCode::PageUp => Action::Move(-page),
            KeyCode::PageDown | KeyCode::Char(' ') => Action::Move(page),
            KeyCode::Home | KeyCode::Char('g') => Action::Move(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => Action::Move(isize::MAX),
            KeyCode::Left => Action::OtherFile(-1),
            KeyCode::Right => Action::OtherFile(1),
            KeyCode::Tab => Action::Show((self.scope + 1) % SCOPES.len()),
            KeyCode::Enter => Action::Comment,
            KeyCode::Char('x') => Action::Delete,
            KeyCode::Char('r') => Action::Send,
            KeyCode::Char('d') => Action::Page,
            KeyCode::Char('f') => Action::Finish,
            _ => return None,
        })
    }

    pub fn act(&mut self, action: Action) -> Option<Want> {
        if self.draft.is_some() {
            return self.end_comment();
        }
        let last = self.rows.len().saturating_sub(1);
        let is_heading = |at: &usize| matches!(self.rows[*at].kind, Kind::Heading);
        match action {
            Action::Move(by) => self.cursor = self.cursor.saturating_add_signed(by).min(last),
            Action::OtherFile(..0) => self.cursor = (0..self.cursor).rfind(is_heading).unwrap_or(0),
            Action::OtherFile(_) => self.cursor = (self.cursor + 1..=last).find(is_heading)?,
            Action::GoToRow(row) if row == self.cursor => return self.act(Action::Comment),
            Action::GoToRow(row) => self.cursor = row.min(last),
            Action::GoToFile(file) => {
                self.cursor = (0..self.rows.len())
                    .filter(is_heading)
                    .find(|at| self.rows[*at].file == file)?;
            }
            Action::Show(scope) => {
                (self.scope, self.cursor) = (scope, 0);
                self.lay_out();
            }
            Action::Comment => match self.rows.get(self.cursor)? {
                Row { file, kind: Kind::Entry } => return self.act(Action::GoToFile(*file)),
                Row { kind: Kind::Comment(at), .. } => {
                    self.draft = Some((self.comments[*at].clone(), Some(*at)))
                }
                row => self.draft = Some((row.new_comment(&self.diff()?.files)?, None)),
            },
            Action::Delete => {
                let Kind::Comment(at) = self.rows.get(self.cursor)?.kind else { return None };
                self.comments.remove(at);
                return self.comments_changed();
            }
            Action::Send if self.comments.is_empty() || self.is_sending => {}
            Action::Send => {
                self.is_sending = true;
                return Some(Want::Send);
            }
            Action::Page => return Some(Want::Page(self.diff()?.patch.clone())),
            Action::Finish => return Some(Want::Finish),
        }
        None
    }

    /// What has been typed is kept, however the typing ends. With no text the comment goes.
    pub fn end_comment(&mut self) -> Option<Want> {
        let (mut comment, place) = self.draft.take()?;
        comment.text = comment.text.trim().to_owned();
        let place = place.map_or(self.comments.len()..self.comments.len(), |at| at..at + 1);
        self.comments.splice(place, Some(comment).filter(|comment| !comment.text.is_empty()));
        self.comments_changed()
    }

    fn comments_changed(&mut self) -> Option<Want> {
        self.comments.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        self.lay_out();
        Some(Want::Keep)
    }
}
