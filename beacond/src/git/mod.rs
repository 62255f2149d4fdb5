//! Reads the person's git repositories, and changes them when they ask.

mod changes;
mod command;
mod error;
mod folders;
mod head;
pub mod include;
pub mod landing;
mod locate;
pub mod making;
mod refs;
pub mod removal;
mod repository;
mod rewind;
mod shadow;
mod snapshot;
mod spellings;
mod standing;
mod status;
pub mod submodules;

pub use command::{Git, Oid};
pub use error::{Error, Result};
pub use folders::{Folders, plain_name};
pub use head::checkout;
pub use refs::{Base, Refs};
pub use repository::{Repository, Worktree};
pub use shadow::{Merge, Shadow};
pub use standing::Standing;
