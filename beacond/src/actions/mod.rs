//! What can be done with a session, in a file or a folder for each verb.
//!
//! Anything in the daemon may call these. One that names another host's session by its id forwards
//! only where it says so; for the others, `rpc` has done that.

mod acknowledge;
mod answer;
mod caller;
mod channels;
mod check;
mod configure;
mod continue_after_limit;
mod conversations;
pub mod demo;
mod diff;
mod explain;
mod finish;
mod held_answers;
mod inbox;
mod input;
mod jump;
mod launch;
mod mark_logged;
mod messages;
mod mute;
mod name;
mod read;
mod readiness;
mod relaunch;
mod restore;
mod resume;
mod send;
mod snooze;
mod stop;
mod trust;
mod unread;
mod worktree_targets;
mod worktrees;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use beacon_core::{Pane, SessionId};

use crate::config::ConfigFile;
use crate::engine::{Handle, Mutes};
use crate::git::Folders;
use crate::observe::{Checkouts, Dialogs, FocusJudge, Panes, Screens, Sightings, Sources};
use crate::places::{Client, Places};
use crate::remote::Remotes;
use crate::worktrees::Worktrees;

pub use relaunch::Requester;
pub use send::Prompt;

pub struct Actions {
    pub engine: Handle,
    pub config: Arc<ConfigFile>,
    pub places: Arc<Places>,
    pub panes: Arc<Panes>,
    pub focus: Arc<FocusJudge>,
    pub screens: Arc<Screens>,
    pub sightings: Arc<Sightings>,
    pub dialogs: Arc<Dialogs>,
    pub checkouts: Arc<Checkouts>,
    pub sources: Sources,
    pub folders: Folders,
    pub remotes: Arc<Remotes>,
    pub mutes: Mutes,
    pub worktrees: Arc<Worktrees>,
    pub database: PathBuf,
    pub memory: Memory,
}

/// What each verb keeps between its calls.
#[derive(Default)]
pub struct Memory {
    send: send::Memory,
    answer: answer::Memory,
    channels: channels::Memory,
    finish: finish::Memory,
    diff: diff::Memory,
    held_answers: held_answers::Memory,
    /// Where each client, by its pid, was before each of its jumps.
    jumps: Mutex<HashMap<u32, Vec<Client>>>,
    /// Two restores at once would each open every agent. It has the panes in which the last ones
    /// have typed an agent's command.
    restoring: tokio::sync::Mutex<HashMap<SessionId, Pane>>,
}
