//! The one judge of what a turn has come to, for `beacon wait` and for a prompt's reply alike.

use crate::time;
use crate::v1::{Outcome, Session, State, Turn};

impl Session {
    /// What someone who waits on this turn of its is told. `None` while they must wait on.
    pub fn result(&self, turn: Option<&Turn>) -> Option<State> {
        let outcome = turn.and_then(Turn::result);
        match self.state() {
            State::Unreachable => None,
            State::Attention => Some(State::Attention),
            State::Ended => outcome.or(Some(State::Ended)),
            _ => outcome,
        }
    }

    /// A prompt that Beacon held was lost after its latest turn began.
    pub fn has_lost_last_prompt(&self) -> bool {
        let lost_at = self.lost_prompts.and_then(|lost| lost.time).map(time::ms);
        lost_at > self.turn.as_ref().and_then(|turn| turn.start_time).map(time::ms)
    }
}

impl Turn {
    /// `None` while it is open.
    pub fn result(&self) -> Option<State> {
        match self.outcome() {
            Outcome::Ready => Some(State::Ready),
            Outcome::Failed => Some(State::Failed),
            Outcome::Interrupted => Some(State::Interrupted),
            Outcome::Ended => Some(State::Ended),
            Outcome::Unspecified => None,
        }
    }
}
