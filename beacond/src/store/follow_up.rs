//! One sending of an alert for a need that still stands: the first, a reminder or an escalation.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    First,
    Reminder,
    Escalation,
    /// It arose during a mute, and is yet to be announced.
    Muted,
    /// It has been pushed to the phone.
    Phone,
}

impl Stage {
    pub fn word(self) -> &'static str {
        match self {
            Stage::First => "first",
            Stage::Reminder => "reminder",
            Stage::Escalation => "escalation",
            Stage::Muted => "muted",
            Stage::Phone => "phone",
        }
    }

    pub fn from_word(word: &str) -> Option<Stage> {
        [Stage::First, Stage::Reminder, Stage::Escalation, Stage::Muted, Stage::Phone]
            .into_iter()
            .find(|stage| stage.word() == word)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FollowUp {
    /// The kind of alert, and the id of its request or turn.
    pub need: String,
    pub stage: Stage,
}
