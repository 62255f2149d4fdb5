//! Beacon's rules: what each observation does to sessions, turns, requests and alerts.
//!
//! Nothing here does I/O or reads a clock. Feed a [`Tracker`] inputs and the time, then take
//! the [`Changes`] to store, publish and announce.

mod activity;
mod agent;
mod alert;
mod binding;
mod blindness;
mod call;
mod checks;
mod details;
mod evidence;
mod folder;
mod gauges;
mod id;
mod journal;
mod listing;
mod observation;
mod origin;
mod pane;
mod parsed_title;
mod private;
mod process;
mod prompt_start;
mod request;
mod restore_point;
mod rules;
mod screen_requests;
mod session;
mod sighting;
mod source;
mod start;
mod task;
mod time;
mod timings;
mod titles;
mod tracker;
mod turn;
mod work;

pub use activity::Activity;
pub use agent::{Agent, AgentTraits, LogUse};
pub use alert::{Alert, AlertKind, Policy, Verdict};
pub use binding::{Binding, NoPane, Proof};
pub use blindness::{Blindness, LostSource};
pub use call::Call;
pub use checks::{Check, CheckState, Checks, Collision, HeldAnswer, Surroundings};
pub use details::{
    Checkout, Details, DiffSize, Identity, LostPrompts, PlainTerminal, Release, Remark, ToolUse,
};
pub use folder::Folder;
pub use gauges::{Gauges, Limit, Quota};
pub use id::{AlertId, RequestId, SessionId, TurnId};
pub use journal::{Entry, Note};
pub use listing::{Listing, Occupant, PaneInfo};
pub use observation::{Closure, Declaration, Fact, Observation, Prompter};
pub use origin::{Claim, Hosting, Origin};
pub use pane::{Pane, PaneId, PaneNames, Server};
pub use parsed_title::ParsedTitle;
pub use process::{Process, ProcessId};
pub use prompt_start::PromptStart;
pub use request::{Ask, Body, Format, Request, RequestKind};
pub use request::{Question, QuestionOption};
pub use restore_point::{CutOff, ListedPoint, RestorePoint};
pub use session::{Group, Session, State, Unread};
pub use sighting::{ScreenPace, Sighting};
pub use source::Source;
pub use start::{Flag, Footer, Omission, Start};
pub use task::{Task, TaskKind};
pub use time::Moment;
pub use titles::{TitleRank, Titles};
pub use tracker::{Aliases, CorrectedProject};
pub use tracker::{Changes, Input, MAX_LIVE_SESSIONS, Names, TargetError, Tracker};
pub use turn::{End, Failure, Outcome, Phase, Turn, TurnKind};
pub use work::{Ci, PullRequest, PullRequestState, Work, WorkState};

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

/// How the id of the conversation that `beacon selftest` holds begins.
pub const SELFTEST_KEY_PREFIX: &str = "beacon-selftest-";
/// How the id of a command under `beacon run` begins.
pub const COMMAND_KEY_PREFIX: &str = "beacon-run-";
