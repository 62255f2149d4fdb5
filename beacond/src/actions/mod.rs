//! What a person can do with a session, on whichever host it lives.

mod answers;
mod choices;
pub mod inbox;
mod lines;
mod messages;
mod prompts;
mod read;
mod relaunch;
mod remote_jump;
mod replies;

pub use answers::Answers;
pub use inbox::Inbox;
pub use messages::Messages;
pub use prompts::{Prompt, Prompts};
pub use relaunch::{Conversation, Relauncher, Requester};
