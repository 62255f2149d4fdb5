//! How an agent takes a prompt, and where it keeps its answers.

use std::path::Path;

use beacon_core::Moment;

use super::profile::BuiltIn;

pub trait Prompts: BuiltIn {
    /// `screen` has its colours. `None` unless the box for prompts has the keyboard.
    fn composer(&self, screen: &str) -> Option<Composer>;

    /// The key that submits, by the settings in this folder, as the API's `SendInput` names it.
    /// `None` if no key that does so can be sent. While it works, this is the key that queues.
    fn submit_key(&self, home: &Path, is_working: bool) -> Option<String>;

    /// Whether its shell mode stays on after a command, until another `!`.
    fn stays_in_shell(&self) -> bool {
        false
    }

    /// The end of a conversation, oldest first.
    fn messages(&self, log: &Path, key: &str, reach: Reach) -> Vec<Message>;

    /// The variables that it sets for its own tools. One that ends in `_` is a prefix.
    fn own_variables(&self) -> &'static [&'static str];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Composer {
    Empty,
    /// It holds text, or is in a mode in which text would run as a command.
    Draft,
}

/// How far back to read.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    LastAnswer,
    Since(Moment),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub at: Moment,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// `None` if the log does not hold its words.
    Prompt(Option<String>),
    /// What the agent said, with no call of a tool after it in the same message.
    Answer(String),
    /// A part of a message that the log spreads over several lines, with that message's id.
    Part { message: String, text: String },
    /// A call of a tool.
    Call,
}

/// The last answer among these, whole.
pub fn last_answer(messages: &[Message]) -> Option<String> {
    let mut is_before_call = false;
    for (index, message) in messages.iter().enumerate().rev() {
        match &message.content {
            Content::Answer(text) => return Some(text.clone()),
            Content::Part { message, .. } if !is_before_call => {
                return Some(joined(&messages[..=index], message));
            }
            Content::Part { .. } => {}
            Content::Call => is_before_call = true,
            Content::Prompt(_) => is_before_call = false,
        }
    }
    None
}

fn joined(messages: &[Message], id: &str) -> String {
    let parts = messages.iter().filter_map(|message| match &message.content {
        Content::Part { message, text } if message == id => Some(text.as_str()),
        _ => None,
    });
    Vec::from_iter(parts).join("\n\n")
}
