//! Reads the person's git repositories, and makes a worktree when asked.

mod changes;
mod command;
mod folders;
mod head;
mod locate;
mod worktree;

pub use changes::{patch, size};
pub use folders::{Folders, plain_name};
pub use head::checkout;
pub use worktree::worktree;
