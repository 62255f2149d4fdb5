//! Everything that finds out what agents are doing, and tells the engine.

mod checkouts;
mod dialogs;
mod focus;
pub mod guests;
mod intake;
mod meters;
pub mod occupant;
mod outputs;
mod panes;
pub mod past;
mod processes;
mod readers;
mod screens;
mod sightings;
pub mod sources;
pub mod starts;
mod visits;
pub mod whereabouts;

pub use checkouts::Checkouts;
pub use dialogs::{Dialogs, approval};
pub use focus::FocusJudge;
pub use guests::Guests;
pub use intake::{GuestFolders, Intake, Spool};
pub use meters::Meters;
pub use outputs::Outputs;
pub use panes::Panes;
pub use processes::Processes;
pub use readers::Readers;
pub use screens::Screens;
pub use sightings::Sightings;
pub use sources::Sources;
