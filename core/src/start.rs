//! How an agent was started, as far as that can be kept. It holds no prompt and no secret.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Moment;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Start {
    /// Of the process that this describes.
    pub launched_at: Moment,
    pub flags: Vec<Flag>,
    /// The agent's configuration folder, if its environment named one.
    pub home: Option<PathBuf>,
    /// The variables that choose its provider or its rights, each with a checksum of its value.
    pub variables: BTreeMap<String, String>,
    /// The program that gave it its terminal was itself in a sandbox.
    pub has_confined_server: bool,
    pub omissions: Vec<Omission>,
    pub footer: Footer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub name: String,
    pub values: Vec<String>,
}

/// What the agent's screen last said of itself, in the words of the agent's own folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footer {
    pub mode: Option<String>,
    pub model: Option<String>,
}

/// A part of a start that cannot be repeated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Omission {
    /// A flag or a subcommand that Beacon does not know.
    Flag(String),
    /// The value of this flag, which may be private.
    Value(String),
    /// The command line could not be read.
    Arguments,
    /// The variables could not be read.
    Environment,
    /// A program that the agent ran under.
    Wrapper(String),
    Sandbox,
    /// An earlier release kept only some of the flags, and nothing else.
    Unrecorded,
    /// The value of this variable is not to be had.
    Variable(String),
    /// This file or folder has gone.
    Path(String),
    Mode(String),
}
