//! Every agent's reader as one. They do blocking I/O, and are driven by `sources`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_agents::seam::{FollowedSession, Processes, ReadContext, Reader, Stray};
use beacon_agents::{FILES, Homes};
use beacon_core::{Agent, Moment, Observation, ParsedTitle};
use beacon_proto::v1::Finding;

use crate::git::Folders;

pub struct Readers {
    /// Each with the name of its agent.
    readers: Vec<(&'static str, Box<dyn Reader>)>,
    folders: Folders,
    processes: Box<dyn Processes>,
    hand_over: Option<Box<dyn Fn(Vec<Observation>) + Send>>,
}

impl Readers {
    /// Files that were last written before `started` are read only if something leads to them.
    pub fn new(folders: Folders, processes: Box<dyn Processes>, started: Moment) -> Readers {
        let readers = FILES.iter().map(|files| (files.profile().name, files.reader(started)));
        Readers { readers: readers.collect(), folders, processes, hand_over: None }
    }

    /// Has a long read give what it has found so far to `hand_over`, and not keep it all.
    pub(crate) fn hand_over_to(&mut self, hand_over: impl Fn(Vec<Observation>) + Send + 'static) {
        self.hand_over = Some(Box::new(hand_over));
    }

    pub fn follow_homes(&mut self, homes: &Homes, now: Moment) -> Vec<Observation> {
        self.each(now, |agent, reader, context| {
            for home in homes.of(agent) {
                reader.add_home(home, context);
            }
        })
    }

    pub fn follow(&mut self, session: &FollowedSession, now: Moment) -> Vec<Observation> {
        self.each(now, |agent, reader, context| {
            if agent == session.agent.name() {
                reader.follow(session, context);
            }
        })
    }

    pub fn changed(&mut self, path: &Path, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, context| reader.changed(path, context))
    }

    pub fn poll(&mut self, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, context| reader.poll(context))
    }

    pub fn rescan(&mut self, now: Moment) -> Vec<Observation> {
        self.each(now, |_, reader, context| reader.rescan(context))
    }

    /// Finds the conversations that titles may name, so that the core can choose among them.
    pub fn look_up_titles(
        &mut self,
        titles: &[(&Agent, &ParsedTitle)],
        now: Moment,
    ) -> Vec<Observation> {
        self.each(now, |agent, reader, context| {
            let own = titles.iter().filter(|(of, _)| of.name() == agent);
            reader.look_up(&Vec::from_iter(own.map(|(_, title)| *title)), context);
        })
    }

    /// Finds the conversations of the agents from which no hook has been heard.
    pub fn adopt(&mut self, strays: &[Stray], now: Moment) -> Vec<Observation> {
        self.each(now, |agent, reader, context| {
            let own = strays.iter().filter(|stray| stray.agent.name() == agent);
            reader.adopt(&Vec::from_iter(own), context);
        })
    }

    /// Whether a conversation has stirred that a listing may find a pane for. Asking resets it.
    pub fn wants_listing(&mut self) -> bool {
        let wanting = self.readers.iter_mut().map(|(_, reader)| reader.wants_listing());
        wanting.fold(false, |any, wants| any | wants)
    }

    pub fn followed_homes(&self) -> Homes {
        let homes = self.readers.iter().map(|(agent, reader)| (*agent, reader.homes()));
        homes.flat_map(|(agent, homes)| homes.into_iter().map(move |home| (agent, home))).collect()
    }

    pub fn needs_polling(&self) -> bool {
        self.readers.iter().any(|(_, reader)| reader.needs_polling())
    }

    pub fn watched_folders(&self) -> BTreeSet<PathBuf> {
        self.readers.iter().flat_map(|(_, reader)| reader.watched_folders()).collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.readers.iter().flat_map(|(_, reader)| reader.findings()).collect()
    }

    fn each(
        &mut self,
        now: Moment,
        mut act: impl FnMut(&str, &mut dyn Reader, &mut ReadContext),
    ) -> Vec<Observation> {
        let folder_of = &|cwd: &str| self.folders.get(cwd);
        let hand_over = self.hand_over.as_ref().map(|hand_over| hand_over as &dyn Fn(_));
        let mut context = ReadContext {
            now,
            folder_of,
            processes: &*self.processes,
            found: Vec::new(),
            hand_over,
        };
        for (agent, reader) in &mut self.readers {
            act(agent, &mut **reader, &mut context);
        }
        context.found
    }
}
