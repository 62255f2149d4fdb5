//! What is known of the session that is open below the list.

use std::time::Instant;

use beacon_client::{Choosing, markdown};

pub struct Reader {
    pub session: String,
    /// When the session had last changed as its answer was asked for.
    pub loaded_for: Option<i64>,
    pub answer: Option<Vec<markdown::Line>>,
    pub draft: String,
    pub is_sending: bool,
    pub request: Option<(String, Instant)>,
    pub choosing: Choosing,
    pub wants_focus: bool,
    /// When the session had last changed as the person opened it. A later answer may come to a
    /// window that nobody watches.
    pub opened_for: Option<i64>,
}

impl Reader {
    pub fn of(session: String, draft: String) -> Reader {
        Reader {
            session,
            loaded_for: None,
            answer: None,
            draft,
            is_sending: false,
            request: None,
            choosing: Choosing::default(),
            wants_focus: true,
            opened_for: None,
        }
    }
}
