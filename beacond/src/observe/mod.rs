//! Everything that finds out what agents are doing, and tells the engine.

mod checkouts;
mod dialogs;
mod focus;
mod intake;
mod meters;
pub mod occupant;
mod panes;
pub mod past;
mod processes;
mod readers;
mod screens;
pub mod sources;
pub mod starts;
mod visits;
pub mod whereabouts;

pub use checkouts::Checkouts;
pub use dialogs::{Dialogs, approval};
pub use focus::FocusJudge;
pub use intake::{Intake, Spool};
pub use meters::Meters;
pub use panes::Panes;
pub use processes::Processes;
pub use readers::Readers;
pub use screens::Screens;
pub use sources::Sources;
