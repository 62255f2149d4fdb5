//! Where a session is: in a pane, in a plain terminal, or in a window that only its title can tell.

use beacon_core::{
    Agent, Binding, Hosting, NoPane, Pane, PlainTerminal, ProcessId, Session, SessionId, Tracker,
};
use beacon_system::process;

use crate::engine::{self, Handle};
use crate::places::{Refusal, Result};
use crate::terminals::ClientProcess;

pub async fn pane_of(engine: &Handle, id: &SessionId) -> Result<Pane> {
    let id = id.clone();
    let find = move |tracker: &beacon_core::Tracker| {
        let session = tracker.get(&id).ok_or(Refusal::Unknown)?;
        match &session.binding {
            Binding::In { pane, .. } => Ok(pane.clone()),
            _ if session.plain_terminal().is_some() => Err(Refusal::InPlainTerminal),
            Binding::None(NoPane::OutsideAnyPlace) if !session.is_live() => {
                Err(Refusal::EndedOutsidePanes)
            }
            Binding::None(why) => Err(Refusal::NoPane(*why)),
        }
    };
    engine.read(find).await?
}

pub async fn process_outside_panes(engine: &Handle, id: &SessionId) -> Option<ProcessId> {
    let id = id.clone();
    engine.read(move |tracker| tracker.get(&id)?.process_outside_panes()).await.ok()?
}

pub async fn plain_terminal(engine: &Handle, id: &SessionId) -> Option<ClientProcess> {
    Some(client(&terminal_of(process_outside_panes(engine, id).await?)?))
}

pub async fn plain_terminals(engine: &Handle) -> Vec<ClientProcess> {
    let all = |tracker: &Tracker| {
        Vec::from_iter(tracker.live_sessions().filter_map(Session::plain_terminal).cloned())
    };
    engine.read(all).await.unwrap_or_default().iter().map(client).collect()
}

/// For a conversation that a shared server runs, and that no pane is known to show.
pub async fn sought(engine: &Handle, id: &SessionId) -> Option<Sought> {
    let id = id.clone();
    let find = move |tracker: &Tracker| {
        let is_unplaced = |it: &&Session| {
            it.is_live()
                && it.hosting == Hosting::Shared
                && it.binding == Binding::None(NoPane::Unproved)
        };
        let session = tracker.get(&id).filter(is_unplaced)?;
        let others = tracker.live_sessions().filter(|it| it.agent == session.agent && it.id != id);
        Some(Sought {
            agent: session.agent.clone(),
            server: session.process.map(|it| it.pid),
            own: identity(session),
            others: others.map(identity).collect(),
        })
    };
    engine.read(find).await.ok()?
}

/// A conversation's id, and its names.
type Identity = (String, Vec<String>);

pub struct Sought {
    agent: Agent,
    pub server: Option<u32>,
    own: Identity,
    others: Vec<Identity>,
}

impl Sought {
    pub fn is_named_by(&self, title: &str) -> bool {
        let Some(title) = beacon_agents::parse_title(&self.agent, title) else { return false };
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

pub fn terminal_of(process: ProcessId) -> Option<PlainTerminal> {
    let info = process::info(process.pid).filter(|info| info.stamp == process.stamp)?;
    let device = process::terminal_path(&info)?;
    let client = ClientProcess::of_client(process.pid, &device);
    (!client.is_in_a_place()).then(|| PlainTerminal { process, device, name: client.name() })
}

fn client(terminal: &PlainTerminal) -> ClientProcess {
    ClientProcess::of_client(terminal.process.pid, &terminal.device)
}

impl From<engine::Error> for Refusal {
    fn from(error: engine::Error) -> Refusal {
        Refusal::Other(error.into())
    }
}
