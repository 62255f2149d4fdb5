//! `beacond`.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use beacon_core::{Agent, Caption, Folder, Moment, Observation, Origin, Session};
use beacon_proto::v1::Finding;
use beacon_proto::{AgentHomes, v1};
use beacond::agents::{Interest, Processes, Readers, caption};
use beacond::events;
use beacond::folders::Folders;

struct NoProcesses;

impl Processes for NoProcesses {
    fn origin(&self, _: &Agent, _: u32) -> Option<Origin> {
        None
    }
}

fn program() {
    let _: fn() -> ExitCode = beacond::main;
}

fn agents() {
    implements!(Interest: Clone, Debug, PartialEq);
    fields!(Interest {
        agent: Agent,
        key: String,
        log: Option<PathBuf>,
        known_since: Option<Moment>,
        is_live: bool,
        is_in_turn: bool,
    });
    let _: fn(&Session) -> Option<Interest> = Interest::of;
    let _: fn(Folders, Box<dyn Processes>, Moment) -> Readers = Readers::new;
    let _: fn(&mut Readers, &AgentHomes, Moment) -> Vec<Observation> = Readers::add_homes;
    let _: fn(&mut Readers, &Interest, Moment) -> Vec<Observation> = Readers::follow;
    let _: fn(&mut Readers, &Path, Moment) -> Vec<Observation> = Readers::changed;
    let _: fn(&mut Readers, Moment) -> Vec<Observation> = Readers::poll;
    let _: fn(&mut Readers, Moment) -> Vec<Observation> = Readers::rescan;
    let _: fn(&mut Readers, &[&Caption], Moment) -> Vec<Observation> = Readers::look_up;
    let _: fn(&Readers) -> AgentHomes = Readers::homes;
    let _: fn(&Readers) -> bool = Readers::needs_polling;
    let _: fn(&Readers) -> BTreeSet<PathBuf> = Readers::watched_folders;
    let _: fn(&Readers) -> Vec<Finding> = Readers::findings;
    let _: fn(&Agent, &str) -> Option<Caption> = caption;
}

fn events() {
    let _ =
        |event: &v1::Event, at: Moment, folder: Option<Folder>, launched_at: fn(u64) -> Moment| {
            let _: Vec<Observation> = events::observations(event, at, folder, launched_at);
        };
    let _ = |origin: &v1::Origin, launched_at: fn(u64) -> Moment| {
        let _: Origin = events::origin(origin, launched_at);
    };
}

fn folders() {
    implements!(Folders: Clone, Debug, Default);
    let _: fn(&Folders, &str) -> Folder = Folders::get;
    let _ = async |this: &Folders, cwd: &str| {
        let _: Folder = Folders::get_soon(this, cwd).await;
    };
}
