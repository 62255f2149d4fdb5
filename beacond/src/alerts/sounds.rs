//! The rate limit on sounds and bells.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Message;

const GAP: Duration = Duration::from_secs(2);
const WINDOW: Duration = Duration::from_secs(60);
const MAX_IN_WINDOW: usize = 20;
/// One session that flaps leaves the rest of the window's sounds to the others.
const MAX_FOR_SESSION: usize = 6;

/// The latest sounds, each with the session that it was for.
#[derive(Default)]
pub struct Sounds(VecDeque<(Instant, String)>);

impl Sounds {
    /// Whether these alerts may make a sound. If so, it is counted. A sample always may.
    pub fn take_for(&mut self, messages: &[Message]) -> bool {
        let mut sessions = messages.iter().map(|message| &message.session);
        sessions.any(|session| session.demo || self.take(&session.id, Instant::now()))
    }

    fn take(&mut self, session: &str, now: Instant) -> bool {
        self.0.retain(|(at, _)| now - *at < WINDOW);
        let is_allowed = self.0.back().is_none_or(|(last, _)| now - *last >= GAP)
            && self.0.len() < MAX_IN_WINDOW
            && self.0.iter().filter(|(_, other)| other == session).count() < MAX_FOR_SESSION;
        self.0.extend(is_allowed.then(|| (now, session.to_owned())));
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flapping_session_goes_quiet_and_leaves_sounds_for_the_others() {
        let mut sounds = Sounds::default();
        let start = Instant::now();
        let at = |ms| start + Duration::from_millis(ms);
        let heard = (0..30_000).step_by(100).filter(|ms| sounds.take("loop", at(*ms)));
        assert_eq!(Vec::from_iter(heard), [0, 2000, 4000, 6000, 8000, 10_000]);
        let others =
            (30_000..60_000).step_by(100).filter(|ms| sounds.take(&ms.to_string(), at(*ms)));
        assert_eq!(others.count(), 14);
        assert!(sounds.take("loop", at(60_000)));
    }
}
