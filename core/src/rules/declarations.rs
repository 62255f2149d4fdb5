//! Tools that say outright what state they are in.

use super::{FactMeta, Rules};
use crate::{Call, Declaration, End, Outcome, Prompter};

impl Rules<'_> {
    pub(super) fn declared(&mut self, meta: FactMeta, declaration: &Declaration) {
        let end = match declaration {
            Declaration::Ready => Some(End::stated(Outcome::Ready, meta.at)),
            Declaration::Failed(failure) => Some(End {
                failure: Some(failure.clone()),
                ..End::stated(Outcome::Failed, meta.at)
            }),
            Declaration::Working | Declaration::Asking(_) => None,
        };
        let is_repeat =
            match declaration {
                // After a restart the text of the last one may be gone.
                Declaration::Asking(ask) => self.session.requests.iter().any(|request| {
                    request.ask.summary.is_none() || request.ask.summary == ask.summary
                }),
                _ => end
                    .as_ref()
                    .zip(self.session.unread)
                    .is_some_and(|(end, unread)| end.outcome == unread.outcome),
            };
        if is_repeat || meta.at < self.session.changed_at {
            return;
        }
        if self.session.open_turn().is_none() {
            self.prompted(meta, &Prompter::Person, None);
        }
        self.drop_requests(meta.at, |_| true);
        match (declaration, end) {
            (Declaration::Asking(ask), _) => self.asked(meta, &Call::default(), ask),
            (_, Some(end)) if self.session.open_turn().is_some() => self.finish(end),
            _ => {}
        }
    }
}
