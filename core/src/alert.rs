//! Alerts, and the settings that the rules depend on.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::{AlertId, Moment, RequestId, Session, SessionId, State, words};

/// One durable decision about telling the person something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub id: AlertId,
    pub session: SessionId,
    pub kind: AlertKind,
    pub request: Option<RequestId>,
    pub at: Moment,
}

impl Alert {
    /// Whether it is still worth showing, after a wait or a restart.
    pub fn is_true_of(&self, session: &Session) -> bool {
        match self.kind {
            AlertKind::Start => session.open_turn().is_some(),
            AlertKind::Background => session.state() == State::Background,
            AlertKind::Ready => session.unread.is_some(),
            AlertKind::Failed => session.unread.is_some() || session.has_unseen_loss(),
            AlertKind::Attention => (session.requests.iter())
                .any(|request| Some(&request.id) == self.request.as_ref() && !request.seen),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AlertKind {
    Start,
    Attention,
    Ready,
    Failed,
    Background,
}

words!(AlertKind {
    Start => "start", Attention => "attention", Ready => "ready", Failed => "failed",
    Background => "background",
});

/// Why an alert was or was not raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Raised,
    SwitchedOff,
    Nested,
    Demo,
    Injected,
    History,
    /// The person had dealt with it already.
    Overtaken,
    Quiet,
    Looped,
    Snoozed,
    Supervised,
    PromptWaits,
    Held,
}

words!(Verdict {
    Raised => "raised",
    SwitchedOff => "not raised: this kind is switched off",
    Nested => "not raised: another agent runs this one",
    Demo => "not raised: it is a demo record",
    Injected => "not raised: no person started the turn",
    History => "not raised: Beacon never saw the turn at work",
    Overtaken => "not raised: it was no longer true",
    Quiet => "not raised: BEACON_QUIET is set",
    Looped => "not raised: another run of the same loop is announced",
    Snoozed => "not raised: the session is snoozed",
    Supervised => "not raised: another agent waits for this answer",
    PromptWaits => "not raised: another prompt waits for this turn's end",
    Held => "not raised yet: its work is being checked or compared",
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub alerts: BTreeSet<AlertKind>,
    /// How long a background shell holds back the outcome of the turn that started it.
    pub shell_hold: Duration,
    /// How long an ended session stays in history.
    pub history: Duration,
    /// Beacon prompts an agent once its usage limit is over, so the person need not be told.
    pub continues_after_limit: bool,
    /// Some repository has an approved check, so each answer waits to hear whether its own has.
    pub has_checks: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Policy {
            alerts: [AlertKind::Attention, AlertKind::Ready, AlertKind::Failed].into(),
            shell_hold: Duration::from_secs(30),
            continues_after_limit: false,
            has_checks: false,
            history: Duration::from_secs(7 * 24 * 3600),
        }
    }
}
