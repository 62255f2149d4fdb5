//! What a person can do with a session, on whichever host it lives.

mod answers;
pub mod inbox;
mod remote_jump;

pub use answers::Answers;
pub use inbox::Inbox;
