//! Hands a prompt or a stop to an agent through its own channel, so that no key is pressed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use beacon_agents::seam::{Channel, Handover, Order};
use beacon_agents::{PROMPTS, find};
use beacon_core::{Hosting, ProcessId, Session, Tracker};
use beacon_proto::v1::{Finding, ListenForOrdersResponse};
use beacon_system::{process, text};
use tokio::sync::{mpsc, oneshot};

use crate::actions::Actions;
use crate::base::api_error::{Result, invalid};
use crate::base::{lock, now};
use crate::convert::view;

/// A plugin that gets an order later than this, as after Ctrl+Z, does nothing.
const MAX_ORDER_AGE: Duration = Duration::from_secs(10);
const MAX_WAITING_ORDERS: usize = 4;

#[derive(Default)]
pub(super) struct Memory {
    /// By the agent's process.
    listeners: Mutex<HashMap<ProcessId, mpsc::Sender<ListenForOrdersResponse>>>,
    /// By the order's id.
    refusals: Mutex<HashMap<String, oneshot::Sender<()>>>,
}

/// An order that a channel has, and may yet refuse.
pub(super) struct Given(Option<oneshot::Receiver<()>>);

impl Given {
    /// Returns only if it is certain that nothing was done.
    pub async fn refused(self) {
        if let Some(refusal) = self.0
            && refusal.await.is_ok()
        {
            return;
        }
        std::future::pending().await
    }
}

impl Actions {
    pub fn listen_for_orders(&self, pid: u32) -> Result<mpsc::Receiver<ListenForOrdersResponse>> {
        let info = process::info(pid).ok_or_else(|| invalid("no process has that pid"))?;
        let (sender, orders) = mpsc::channel(MAX_WAITING_ORDERS);
        let mut listeners = lock(&self.memory.channels.listeners);
        listeners.retain(|_, listener| !listener.is_closed());
        let process = ProcessId { pid, stamp: info.stamp };
        // Two that replaced each other would never rest.
        if listeners.contains_key(&process) {
            return Err(invalid("that agent has a listener already"));
        }
        listeners.insert(process, sender);
        Ok(orders)
    }

    pub fn refuse_order(&self, order: &str) {
        if let Some(refusal) = lock(&self.memory.channels.refusals).remove(order) {
            let _ = refusal.send(());
        }
    }

    /// Whether the session's channel is open, as far as can be told without using it.
    pub(super) fn has_channel(&self, session: &Session) -> bool {
        let is_running = |it: ProcessId| process::info(it.pid).is_some_and(|it| !it.is_stopped);
        let is_open = match channel_of(session) {
            Some(Channel::Plugin(_)) => self.listener(session).is_some(),
            Some(Channel::Server(_)) => session.hosting == Hosting::Shared && session.log.is_some(),
            None => false,
        };
        is_open && session.key.is_some() && session.process.is_some_and(is_running)
    }

    /// `None` if nothing has been given to the agent.
    pub(super) async fn give(&self, session: &Session, order: Order) -> Option<Given> {
        let key = session.key.clone().filter(|_| self.has_channel(session))?;
        if let Channel::Server(give) = channel_of(session)? {
            let log = session.log.clone()?;
            let handover = tokio::task::spawn_blocking(move || give(&log, &key, &order)).await;
            return (handover.ok() != Some(Handover::Refused)).then_some(Given(None));
        }
        let id = format!("{:032x}", fastrand::u128(..));
        let (refusal, refused) = oneshot::channel();
        let mut refusals = lock(&self.memory.channels.refusals);
        refusals.retain(|_, refusal| !refusal.is_closed());
        refusals.insert(id.clone(), refusal);
        let order = ListenForOrdersResponse {
            order: id,
            session_id: key,
            prompt: match order {
                Order::Prompt(text) => Some(text),
                Order::Stop(_) => None,
            },
            expire_time: view::stamp(now() + MAX_ORDER_AGE),
        };
        self.listener(session)?.try_send(order).ok().map(|()| Given(Some(refused)))
    }

    fn listener(&self, session: &Session) -> Option<mpsc::Sender<ListenForOrdersResponse>> {
        let listeners = lock(&self.memory.channels.listeners);
        listeners.get(&session.process?).filter(|listener| !listener.is_closed()).cloned()
    }

    /// Which way prompts and stops take to each agent that runs.
    pub async fn channel_findings(&self) -> Result<Vec<Finding>> {
        let is_agent = |it: &&Session| it.is_listed() && !it.is_only_reported() && it.key.is_some();
        let live = move |tracker: &Tracker| {
            Vec::from_iter(tracker.live_sessions().filter(is_agent).cloned())
        };
        let mut ways = BTreeMap::<_, usize>::new();
        for session in self.engine.read(live).await? {
            let Some(agent) = find(PROMPTS, session.agent.name()) else { continue };
            let way = match (agent.channel(), self.has_channel(&session)) {
                (Some(Channel::Plugin(name)), true) => format!("go through Beacon's {name}"),
                (Some(Channel::Plugin(name)), false) => {
                    format!("are typed, since Beacon's {name} does not listen there")
                }
                (Some(Channel::Server(_)), true) => "go through its shared server".to_owned(),
                (Some(Channel::Server(_)), false) => {
                    "are typed, since no shared server runs there".to_owned()
                }
                (None, _) => "are typed".to_owned(),
            };
            *ways.entry((agent.profile().name, way)).or_default() += 1;
        }
        let finding = |((agent, way), number): ((&str, String), usize)| {
            Finding::ok(
                agent,
                format!("prompts and stops for {} {way}", text::count(number, "session")),
            )
        };
        Ok(ways.into_iter().map(finding).collect())
    }
}

fn channel_of(session: &Session) -> Option<Channel> {
    find(PROMPTS, session.agent.name())?.channel()
}
