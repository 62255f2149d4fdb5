//! Looks up what no listing tells of an agent's process: its plain terminal, and its start.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use beacon_core::{Agent, Hosting, Input, ProcessId, Remark, Session, SessionId, Tracker};
use beacon_system::process;
use tokio::sync::Notify;

use super::whereabouts::terminal_of;
use crate::base::lock;
use crate::engine::Handle;
use crate::observe::starts;

pub struct Processes {
    engine: Handle,
    waiting: Mutex<BTreeSet<SessionId>>,
    due: Notify,
}

impl Processes {
    pub fn new(engine: Handle) -> Processes {
        Processes { engine, waiting: Mutex::default(), due: Notify::new() }
    }

    /// Notes which of these have a terminal or a start to be looked up.
    pub fn sessions_changed(&self, tracker: &Tracker, ids: &[SessionId]) {
        let unknown = ids
            .iter()
            .filter_map(|id| tracker.get(id))
            .filter(|it| lacks_terminal(it) || lacks_start(it));
        let mut waiting = lock(&self.waiting);
        waiting.extend(unknown.map(|session| session.id.clone()));
        if !waiting.is_empty() {
            self.due.notify_one();
        }
    }

    pub async fn follow(self: Arc<Self>) {
        let all = |tracker: &Tracker| tracker.live_sessions().map(|it| it.id.clone()).collect();
        let mut ids: BTreeSet<_> = self.engine.read(all).await.unwrap_or_default();
        loop {
            self.look_up_terminals(ids.clone()).await;
            self.look_up_starts(ids).await;
            self.due.notified().await;
            ids = std::mem::take(&mut lock(&self.waiting));
        }
    }

    async fn look_up_terminals(&self, ids: BTreeSet<SessionId>) {
        let unknown = move |tracker: &Tracker| {
            let sessions =
                ids.iter().filter_map(|id| tracker.get(id)).filter(|it| lacks_terminal(it));
            Vec::from_iter(sessions.filter_map(|it| Some((it.id.clone(), it.process?))))
        };
        let unknown = self.engine.read(unknown).await.unwrap_or_default();
        let remark =
            |(id, process)| Some(Input::Remarked(id, Remark::InTerminal(terminal_of(process)?)));
        let remarks = Vec::from_iter(unknown.into_iter().filter_map(remark));
        if !remarks.is_empty() {
            self.engine.send(remarks).await;
        }
    }

    /// No listing tells of an agent outside every pane, or of one that is soon over.
    async fn look_up_starts(&self, ids: BTreeSet<SessionId>) {
        let unknown = move |tracker: &Tracker| {
            let sessions = ids.iter().filter_map(|id| tracker.get(id)).filter(|it| lacks_start(it));
            Vec::from_iter(
                sessions.filter_map(|it| Some((it.id.clone(), it.agent.clone(), it.process?))),
            )
        };
        let unknown = self.engine.read(unknown).await.unwrap_or_default();
        if unknown.is_empty() {
            return;
        }
        let remark = |(id, agent, process): (SessionId, Agent, ProcessId)| {
            let info = process::info(process.pid).filter(|info| info.stamp == process.stamp)?;
            Some(Input::Remarked(id, Remark::Started(Box::new(starts::read(agent.name(), info)))))
        };
        let reading =
            tokio::task::spawn_blocking(move || unknown.into_iter().filter_map(remark).collect());
        self.engine.send(reading.await.unwrap_or_default()).await;
    }
}

fn lacks_terminal(session: &Session) -> bool {
    session.process_outside_panes().is_some() && session.plain_terminal().is_none()
}

fn lacks_start(session: &Session) -> bool {
    let is_built_in = beacon_agents::profile(session.agent.name()).is_some();
    let has_own_process = session.process.is_some() && session.hosting != Hosting::Shared;
    session.is_live() && session.details.start.is_none() && is_built_in && has_own_process
}
