//! How an agent takes a prompt, and where it keeps its answers.

use std::path::Path;

use beacon_core::Moment;
use unicode_width::UnicodeWidthChar;

use super::orders::{Channel, Stopping};
use super::profile::BuiltIn;

/// Each agent exits on some of these, and no one means one as a prompt.
const EXIT_WORDS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];

pub trait Prompts: BuiltIn {
    /// `screen` has its colours. `None` unless the box for prompts has the keyboard.
    fn composer(&self, screen: &str) -> Option<Composer>;

    /// The key that submits, by the settings in this folder, as the API's `SendInput` names it.
    /// `None` if no key that does so can be sent.
    fn submit_key(&self, home: &Path) -> Option<String>;

    /// `None` if it takes prompts and stops only by keys.
    fn channel(&self) -> Option<Channel> {
        None
    }

    /// Whether the screen shows a choice of the person's that its channel would keep from the model.
    fn needs_typing(&self, _screen: &str, _log: &Path) -> bool {
        false
    }

    fn stopping(&self) -> Stopping {
        Stopping::default()
    }

    /// The key that makes its box take text, if the screen shows a vim mode in which it takes none.
    fn insert_key(&self, _screen: &str) -> Option<&'static str> {
        None
    }

    /// The characters with which it takes a prompt for a command.
    fn command_marks(&self) -> &'static [char];

    /// Whether the pane may show another conversation of the same process, though no file says so.
    fn may_show_another(&self, _log: &Path, _pid: u32, _title: &str) -> bool {
        false
    }

    /// Whether the screen shows a copy of the conversation, which has had no prompt of its own yet.
    fn shows_fork(&self, _screen: &str) -> bool {
        false
    }

    /// Whether it can take a turn back and leave no sign in its files.
    fn undoes_unseen(&self) -> bool {
        false
    }

    /// Whether its shell mode stays on after a command, until another `!`.
    fn stays_in_shell(&self) -> bool {
        false
    }

    /// The end of a conversation, oldest first.
    fn messages(&self, log: &Path, key: &str, reach: Reach) -> Vec<Message>;

    /// The variables that it sets for its own tools. One that ends in `_` is a prefix.
    fn own_variables(&self) -> &'static [&'static str];

    fn sets_for_its_tools(&self, variable: &str) -> bool {
        is_among(variable, self.own_variables())
    }

    fn is_command(&self, text: &str) -> bool {
        // An agent may trim more than white space.
        let is_unseen = |c: char| c.is_whitespace() || c.width() == Some(0);
        let text = text.trim_matches(is_unseen);
        text.starts_with(self.command_marks()) || EXIT_WORDS.contains(&text.to_lowercase().as_str())
    }
}

/// A name that ends in `_` is a prefix.
pub fn is_among(variable: &str, names: &[&str]) -> bool {
    names.iter().any(|name| *name == variable || name.ends_with('_') && variable.starts_with(name))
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
    /// The person has taken back what came just before.
    Undo,
}

/// The answer to the last prompt among these, whole.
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
            Content::Prompt(_) | Content::Undo => return None,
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
