//! Something that waits on the person.

use std::sync::Arc;

use crate::{Call, Moment, RequestId, words};

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: RequestId,
    pub ask: Ask,
    pub call: Call,
    pub subagent: Option<String>,
    pub asked_at: Moment,
    /// The person has acknowledged it. The agent still waits.
    pub seen: bool,
    pub announced: bool,
    /// The person has taken it out of the queue.
    pub dismissed: bool,
}

/// What is being asked. `summary` and `body` are the user's private text.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    pub kind: RequestKind,
    pub tool: Option<String>,
    pub summary: Option<String>,
    pub body: Option<Body>,
    /// Names the hook that waits to pass an answer on, while there is one.
    pub held_hook_id: Option<String>,
    /// The choices that it offers, if it is a question. Private text too.
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub text: String,
    pub header: String,
    pub multiple: bool,
    pub options: Vec<QuestionOption>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuestionOption {
    pub label: String,
    pub description: String,
}

impl Ask {
    /// A request of which nothing is known but that it waits.
    pub fn unknown(kind: RequestKind) -> Ask {
        Ask {
            kind,
            tool: None,
            summary: None,
            body: None,
            held_hook_id: None,
            questions: Vec::new(),
        }
    }

    /// Forgets the hook that waited to pass an answer on, if it is this one.
    pub(crate) fn forget_held_hook(&mut self, held_hook_id: &str) {
        self.held_hook_id.take_if(|id| id == held_hook_id);
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.tool.is_none() && self.summary.is_none()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub format: Format,
    /// The subject, behind its terms if it has any.
    pub text: Arc<str>,
    /// False if the text was cut to fit.
    pub whole: bool,
}

/// Encloses the terms at the start of a body's text, so that a body stays cheap to copy.
const TERMS_MARK: char = '\0';

impl Body {
    pub fn new(format: Format, terms: &[String], subject: &str, whole: bool) -> Body {
        if terms.is_empty() && !subject.starts_with(TERMS_MARK) {
            return Body { format, text: subject.into(), whole };
        }
        let lines = terms.iter().map(|term| term.replace([TERMS_MARK, '\n'], " ") + "\n");
        let text = format!("{TERMS_MARK}{}{TERMS_MARK}{subject}", String::from_iter(lines));
        Body { format, text: text.into(), whole }
    }

    /// The command, the diff or the question.
    pub fn subject(&self) -> &str {
        self.parts().1
    }

    /// What else the request asks for or says, such as leaving the sandbox, one line each.
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        self.parts().0.lines()
    }

    pub(crate) fn add_terms(&mut self, more: &[String]) {
        let mut terms = Vec::from_iter(self.terms().map(str::to_owned));
        let new = Vec::from_iter(more.iter().filter(|term| !terms.contains(term)).cloned());
        terms.extend(new);
        *self = Body::new(self.format, &terms, self.subject(), self.whole);
    }

    fn parts(&self) -> (&str, &str) {
        let marked = self.text.strip_prefix(TERMS_MARK);
        marked.and_then(|rest| rest.split_once(TERMS_MARK)).unwrap_or(("", &self.text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Command,
    Diff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    Permission,
    Question,
    Plan,
}

words!(RequestKind { Permission => "permission", Question => "question", Plan => "plan" });
