//! What can be done with each row and each request.

use std::time::Duration;

use beacon_proto::v1::{
    AnswerRoute, PlaceKind, Request, RequestKind, Session, Settings, State, Turn,
};
use easy_ext::ext;

/// A request that has been on show for less than this takes no key or click, which may have been
/// meant for the last one. A held key starts to repeat within 660 ms.
pub const ARMING: Duration = Duration::from_millis(800);

#[ext(SessionOffers)]
pub impl Session {
    /// Going to it resumes it, and does not jump.
    fn can_resume(&self) -> bool {
        let is_built_in =
            beacon_agents::profile(&self.agent).is_some() && self.session_id.is_some();
        self.state() == State::Ended
            && self.host.is_none()
            && !self.demo
            && (is_built_in || self.pane.is_none())
    }

    /// Nothing can read or type in one.
    fn is_in_plain_terminal(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.kind() == PlaceKind::Terminal)
    }

    fn can_reply(&self) -> bool {
        let prompts = beacon_agents::find(beacon_agents::PROMPTS, &self.agent);
        !self.is_in_plain_terminal() || prompts.is_some_and(|agent| agent.channel().is_some())
    }

    /// The one to show.
    fn open_request(&self) -> Option<&Request> {
        self.requests.iter().find(|request| !request.dismissed)
    }

    /// For another host's session, that host's setting has decided its requests' routes.
    fn is_answering_on(&self, settings: &Settings) -> bool {
        settings.answering() || self.host.is_some()
    }

    fn can_answer(&self, request: &Request, settings: &Settings) -> bool {
        self.is_answering_on(settings) && request.answer_route() != AnswerRoute::Unspecified
    }

    /// The turn that can be marked as logged.
    fn billed_turn(&self) -> Option<&Turn> {
        self.turn.as_ref().filter(|turn| turn.end_time.is_some() && !self.demo && !self.nested)
    }
}

#[ext(RequestOffers)]
pub impl Request {
    /// A reason, feedback, or an answer of the person's own.
    fn takes_words(&self) -> bool {
        self.kind() != RequestKind::Permission || self.answer_route() == AnswerRoute::Hook
    }
}
