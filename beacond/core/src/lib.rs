//! Beacon's rules: what each observation does to sessions, turns, requests and alerts.
//!
//! Nothing here does I/O or reads a clock. Feed a [`Tracker`] inputs and the time, then take
//! the [`Changes`] to store, publish and announce.

mod alert;
mod evidence;
mod id;
mod journal;
mod observation;
mod pane;
mod request;
mod rules;
mod session;
mod time;
mod tracker;
mod turn;

pub use alert::{Alert, AlertKind, Policy, Verdict};
pub use id::{AlertId, RequestId, SessionId, TurnId};
pub use journal::{Entry, Note};
pub use observation::{
    Activity, Agent, Call, Closure, Declaration, Fact, Folder, Hosting, Observation, Origin,
    Prompter, Source, TitleRank,
};
pub use pane::{
    Caption, Claim, Listing, NoPane, Occupant, Pane, PaneId, PaneInfo, Place, Process, ProcessId,
    Proof, Seat, Server,
};
pub use request::{Ask, Body, Format, Request, RequestKind};
pub use session::{Group, Session, State, Task, TaskKind, Titles, Unread};
pub use time::Moment;
pub use tracker::{Changes, Input, MAX_LIVE_SESSIONS, Names, TargetError, Tracker};
pub use turn::{End, Failure, Outcome, Phase, Turn, TurnKind};

/// Gives a field-less enum the one word that names each variant in storage and output.
macro_rules! words {
    ($name:ident { $($variant:ident => $word:literal),+ $(,)? }) => {
        impl $name {
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}
pub(crate) use words;
