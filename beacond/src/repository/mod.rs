//! Reads the person's git repositories, and makes a worktree when asked.

mod changes;
mod git;
mod head;
mod worktree;

pub use changes::{patch, size};
pub use head::checkout;
pub use worktree::worktree;
