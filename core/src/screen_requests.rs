//! Requests that are known only from a screen.

use crate::{Ask, Body, Format, Request, RequestKind, Session};

/// The call and the tool of a start-up dialog's request. It is stored, and so marks one for good.
pub(crate) const STARTUP: &str = "start-up";
/// The same, of any other dialog that is known only from the screen.
pub(crate) const SCREEN: &str = "screen";

impl Session {
    pub fn waits_on_screen(&self) -> bool {
        self.requests.iter().any(is_of_screen)
    }

    pub fn waits_at_startup(&self) -> bool {
        self.requests.iter().any(is_startup)
    }
}

pub(crate) fn is_startup(request: &Request) -> bool {
    request.call.id.as_deref() == Some(STARTUP)
}

pub(crate) fn is_of_screen(request: &Request) -> bool {
    request.call.id.as_deref() == Some(SCREEN)
}

pub(crate) fn ask(tool: &str, text: &str) -> Ask {
    Ask {
        tool: Some(tool.to_owned()),
        summary: text.lines().next().map(|heading| heading.trim().to_owned()),
        body: Some(Body::new(Format::Text, &[], text, true)),
        ..Ask::unknown(RequestKind::Question)
    }
}
