//! The second kind of place: a plain terminal, which holds one agent and has no server to list.

use std::collections::BTreeSet;
use std::sync::Arc;

use beacon_core::{
    Agent, Binding, Hosting, Input, NoPane, PlainTerminal, ProcessId, Remark, Session, SessionId,
    Tracker,
};
use beacon_proto::v1;
use beacon_system::process;

use super::Places;
use super::caller::Caller;
use super::focus::Verdict;
use super::refusal::Refusal;
use crate::convert::view;
use crate::terminals::{self, ClientProcess, Focus, Raised};
use crate::{agents, lock, starts};

impl Places {
    /// Notes which of these have a terminal or a start to be looked up.
    pub fn sessions_changed(&self, tracker: &Tracker, ids: &[SessionId]) {
        let unknown = ids
            .iter()
            .filter_map(|id| tracker.get(id))
            .filter(|it| lacks_terminal(it) || lacks_start(it));
        let mut waiting = lock(&self.without_terminal);
        waiting.extend(unknown.map(|session| session.id.clone()));
        if !waiting.is_empty() {
            self.terminals_due.notify_one();
        }
    }

    pub async fn follow_terminals(self: Arc<Self>) {
        let all = |tracker: &Tracker| tracker.live_sessions().map(|it| it.id.clone()).collect();
        let mut ids: BTreeSet<_> = self.engine.read(all).await.unwrap_or_default();
        loop {
            self.look_up_terminals(ids.clone()).await;
            self.look_up_starts(ids).await;
            self.terminals_due.notified().await;
            ids = std::mem::take(&mut lock(&self.without_terminal));
        }
    }

    pub async fn look_up_terminals(&self, ids: BTreeSet<SessionId>) {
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

    pub async fn plain_terminal(&self, id: &SessionId) -> Option<ClientProcess> {
        let id = id.clone();
        let process = self.engine.read(move |tracker| tracker.get(&id)?.process_outside_panes());
        Some(client(&terminal_of(process.await.ok()??)?))
    }

    pub async fn plain_terminals(&self) -> Vec<ClientProcess> {
        let all = |tracker: &Tracker| {
            Vec::from_iter(tracker.live_sessions().filter_map(Session::plain_terminal).cloned())
        };
        self.engine.read(all).await.unwrap_or_default().iter().map(client).collect()
    }

    /// Nothing but the raising takes the person there, so without it the jump has failed.
    pub(super) async fn jump_to_terminal(
        &self,
        id: &SessionId,
        terminal: &ClientProcess,
        caller: &Caller,
    ) -> Result<v1::JumpResponse, Refusal> {
        // Another host has found the window that holds this terminal, and raises it.
        let raised = match caller.client.as_ref() == Some(&terminal.tty) {
            true => Raised { in_front: true, ..Raised::default() },
            false => terminals::raise(terminal).await,
        };
        if !raised.in_front && !raised.only_application {
            return Err(Refusal::NotRaised(
                raised.note.unwrap_or_else(|| "its window did not come forward".to_owned()),
            ));
        }
        Ok(self.arrived(id, terminal.tty.clone(), raised).await)
    }

    /// For a conversation that a shared server runs, whose terminal only a title can tell.
    pub async fn jump_by_title(&self, id: &SessionId) -> Option<v1::JumpResponse> {
        let sought = self.sought(id).await?;
        let desktop = ClientProcess::of_desktop(sought.server).await;
        terminals::raise_titled(&desktop, |title| sought.is_named_by(title)).await?;
        Some(self.arrived(id, String::new(), Raised { in_front: true, ..Raised::default() }).await)
    }

    async fn arrived(&self, id: &SessionId, client: String, raised: Raised) -> v1::JumpResponse {
        if raised.in_front {
            let _ = self.engine.apply(vec![Input::Acknowledged(id.clone())]).await;
        }
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).map(view::session)).await;
        v1::JumpResponse {
            session: session.ok().flatten(),
            client,
            raised: raised.in_front,
            note: raised.note,
        }
    }

    pub(super) async fn judge_without_pane(&self, id: &SessionId) -> Verdict {
        let focus = match (self.plain_terminal(id).await, self.sought(id).await) {
            (Some(terminal), _) => terminals::focus(&terminal).await,
            (None, Some(sought))
                if terminals::is_titled_in_front(
                    &ClientProcess::of_desktop(sought.server).await,
                    |title| sought.is_named_by(title),
                )
                .await =>
            {
                Focus::Here("the window that its title names has the focus".to_owned())
            }
            _ => Focus::Elsewhere("it has no pane on this machine".to_owned()),
        };
        match focus {
            Focus::Here(reason) => Verdict { watched: true, reason },
            Focus::Elsewhere(reason) => Verdict { watched: false, reason },
            Focus::Unknown(why) => Verdict {
                watched: false,
                reason: format!("nothing proves that it has the focus: {why}"),
            },
        }
    }

    async fn sought(&self, id: &SessionId) -> Option<Sought> {
        let id = id.clone();
        let find = move |tracker: &Tracker| {
            let is_unplaced = |it: &&Session| {
                it.is_live()
                    && it.hosting == Hosting::Shared
                    && it.binding == Binding::None(NoPane::Unproved)
            };
            let session = tracker.get(&id).filter(is_unplaced)?;
            let others =
                tracker.live_sessions().filter(|it| it.agent == session.agent && it.id != id);
            Some(Sought {
                agent: session.agent.clone(),
                server: session.process.map(|it| it.pid),
                own: identity(session),
                others: others.map(identity).collect(),
            })
        };
        self.engine.read(find).await.ok()?
    }
}

/// A conversation's id, and its names.
type Identity = (String, Vec<String>);

struct Sought {
    agent: Agent,
    server: Option<u32>,
    own: Identity,
    others: Vec<Identity>,
}

impl Sought {
    fn is_named_by(&self, title: &str) -> bool {
        let Some(title) = agents::parse_title(&self.agent, title) else { return false };
        let fits = |(key, names): &Identity| match &title.key_prefix {
            Some(prefix) => key.starts_with(prefix),
            None => names.iter().any(|name| title.names(name)),
        };
        fits(&self.own) && !self.others.iter().any(fits)
    }
}

fn identity(session: &Session) -> Identity {
    let titles = session.titles.clone();
    (
        session.key.clone().unwrap_or_default(),
        [titles.person, titles.agent, titles.first_prompt].into_iter().flatten().collect(),
    )
}

fn lacks_terminal(session: &Session) -> bool {
    session.process_outside_panes().is_some() && session.plain_terminal().is_none()
}

fn lacks_start(session: &Session) -> bool {
    let is_built_in = beacon_agents::profile(session.agent.name()).is_some();
    let has_own_process = session.process.is_some() && session.hosting != Hosting::Shared;
    session.is_live() && session.details.start.is_none() && is_built_in && has_own_process
}

fn terminal_of(process: ProcessId) -> Option<PlainTerminal> {
    let info = process::info(process.pid).filter(|info| info.stamp == process.stamp)?;
    let device = process::terminal_path(&info)?;
    let client = ClientProcess::of_client(process.pid, &device);
    (!client.is_in_a_place()).then(|| PlainTerminal { process, device, name: client.name() })
}

fn client(terminal: &PlainTerminal) -> ClientProcess {
    ClientProcess::of_client(terminal.process.pid, &terminal.device)
}
