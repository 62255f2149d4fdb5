//! What an agent is started with, and how to start it again as it last was.

use std::path::Path;

use beacon_core::{Flag, Footer, Omission};

use super::profile::BuiltIn;

pub trait Starts: BuiltIn {
    /// Each flag that Beacon understands, with its spellings between spaces. Any other flag might
    /// be a guard, so an agent that had one is not started again without the person.
    fn flags(&self) -> &'static [(&'static str, Takes)];

    /// The variables that choose its provider or its rights. `*` stands for any start or end.
    fn variables(&self) -> &'static [&'static str];

    /// Brings the flags of its start in line with the mode and the model that it last had.
    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission>;

    /// For an agent whose files are not told of each change of mode.
    fn footer_reader(&self) -> Option<fn(screen: &str) -> Option<Footer>> {
        None
    }

    /// For an agent that overwrites its command line: the variable in which its plugin hands that
    /// to Beacon's hook, as JSON.
    fn arguments_variable(&self) -> Option<&'static str> {
        None
    }
}

/// `kit::flags` reads and changes them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flags(pub Vec<Flag>);

/// What is known of a conversation's last moments.
pub struct Past<'a> {
    pub log: &'a Path,
    pub key: &'a str,
    pub footer: &'a Footer,
}

/// What follows a flag. Only a value of the stated kind is kept, since any other may be private.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    Nothing,
    /// A model, a mode or another name.
    Word,
    Words,
    /// A file or a folder that exists.
    Path,
    Paths,
    /// Tools, or rules about them.
    Rule,
    Rules,
    /// `KEY=VALUE`, where the value is true or false, or the key is one of these.
    Setting(&'static [&'static str]),
    /// The flag is about that start alone, as a first prompt is, and has up to this many values.
    Once(usize),
    /// It is a subcommand that runs the conversation somewhere else.
    Elsewhere,
}
