//! What a person can do with a session, on whichever host it lives.

mod answers;
mod choices;
pub mod inbox;
mod messages;
mod prompts;
mod remote_jump;
mod replies;

pub use answers::Answers;
pub use inbox::Inbox;
pub use messages::Messages;
pub use prompts::{Prompt, Prompts};
