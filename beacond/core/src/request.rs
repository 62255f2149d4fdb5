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
    pub ticket: Option<String>,
}

impl Ask {
    /// A request of which nothing is known but that it waits.
    pub fn unknown(kind: RequestKind) -> Ask {
        Ask { kind, tool: None, summary: None, body: None, ticket: None }
    }

    /// Forgets the hook that waited to pass an answer on, if it is this one.
    pub(crate) fn forget_held_hook(&mut self, held_hook_id: &str) {
        self.ticket.take_if(|id| id == held_hook_id);
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.tool.is_none() && self.summary.is_none()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub format: Format,
    pub text: Arc<str>,
    /// False if the text was cut to fit.
    pub whole: bool,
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
