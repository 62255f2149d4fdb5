//! The line of prompts that wait for each agent. Only their number reaches the engine.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use beacon_core::{Input, Remark, SessionId};
use tokio::sync::watch;

use crate::base::lock;
use crate::engine::Handle;

/// Each is up to 2 MiB, in memory.
pub const MAX_WAITING: usize = 100;

/// By each agent's first id.
#[derive(Clone, Default)]
pub struct Lines {
    all: Arc<Mutex<HashMap<SessionId, Line>>>,
    /// Makes each change of a count reach the engine before the next is read.
    publishing: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Line {
    /// The number of each position, in the order that they were taken.
    positions: watch::Sender<Vec<u64>>,
    last_number: u64,
    /// The positions of those that the agent will run as commands.
    commands: Vec<u64>,
    /// Each change drops the prompts that are in line by then.
    cancellations: watch::Sender<()>,
    /// How many of the positions have been kept waiting.
    held: u32,
    /// The session that shows that number.
    shown_on: Option<SessionId>,
}

/// One prompt's position, which it gives up when it is dropped.
pub struct Position {
    engine: Handle,
    lines: Lines,
    first_id: SessionId,
    number: u64,
    positions: watch::Receiver<Vec<u64>>,
    cancellations: watch::Receiver<()>,
    is_held: bool,
}

impl Lines {
    /// `None` if the line is full.
    pub fn join(
        &self,
        engine: &Handle,
        first_id: &SessionId,
        is_command: bool,
    ) -> Option<Position> {
        let mut all = lock(&self.all);
        let line = all.entry(first_id.clone()).or_default();
        (line.positions.borrow().len() < MAX_WAITING).then_some(())?;
        line.last_number += 1;
        let number = line.last_number;
        line.positions.send_modify(|positions| positions.push(number));
        line.commands.extend(is_command.then_some(number));
        Some(Position {
            engine: engine.clone(),
            lines: self.clone(),
            first_id: first_id.clone(),
            number,
            positions: line.positions.subscribe(),
            cancellations: line.cancellations.subscribe(),
            is_held: false,
        })
    }

    /// Returns once the line is empty, with how many were waiting in it. One that is being handed
    /// over gets there.
    pub async fn cancel(&self, engine: &Handle, first_id: &SessionId) -> u32 {
        let Some((held, mut positions, dropped)) = lock(&self.all).get(first_id).map(|line| {
            line.cancellations.send_replace(());
            (line.held, line.positions.subscribe(), line.positions.borrow().clone())
        }) else {
            return 0;
        };
        let _ = positions.wait_for(|now| now.iter().all(|number| !dropped.contains(number))).await;
        self.publish(engine, first_id).await;
        held
    }

    /// Puts the number on the session that the agent's pane has now.
    async fn publish(&self, engine: &Handle, first_id: &SessionId) {
        let _publishing = self.publishing.lock().await;
        let id = first_id.clone();
        let latest = engine.read(move |tracker| Some(tracker.latest_of(&id)?.id.clone()));
        let latest = latest.await.ok().flatten();
        let mut counts = Vec::new();
        {
            let mut all = lock(&self.all);
            let Some(line) = all.get_mut(first_id) else { return };
            let earlier = std::mem::replace(&mut line.shown_on, latest.clone());
            counts.extend(earlier.filter(|id| Some(id) != latest.as_ref()).map(|id| (id, 0)));
            counts.extend(latest.map(|id| (id, line.held)));
            if line.positions.borrow().is_empty() {
                all.remove(first_id);
            }
        }
        let remark = |(id, count)| Input::Remarked(id, Remark::Queued(count));
        let _ = engine.apply(counts.into_iter().map(remark).collect()).await;
    }
}

impl Position {
    pub fn is_at_front(&self) -> bool {
        self.positions.borrow().first() == Some(&self.number)
    }

    /// Returns once its prompt has been dropped.
    pub fn cancelled(&self) -> impl Future<Output = ()> + use<> {
        let mut cancellations = self.cancellations.clone();
        async move { cancellations.changed().await.unwrap_or_default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellations.has_changed().unwrap_or(true)
    }

    pub fn is_behind_command(&self) -> bool {
        let all = lock(&self.lines.all);
        let first = all.get(&self.first_id).and_then(|line| line.commands.first());
        first.is_some_and(|first| *first < self.number)
    }

    /// Returns once the session shows that the prompt waits, and that is stored.
    pub async fn hold(&mut self) {
        if !std::mem::replace(&mut self.is_held, true) {
            lock(&self.lines.all).entry(self.first_id.clone()).or_default().held += 1;
        }
        self.lines.publish(&self.engine, &self.first_id).await;
    }

    pub async fn reach_front(&mut self) {
        let _ = self.positions.wait_for(|positions| positions.first() == Some(&self.number)).await;
    }

    /// Tells the person that its prompt will never be sent.
    pub async fn lose(mut self) {
        self.hold().await;
        let shown_on = lock(&self.lines.all).get(&self.first_id).and_then(|it| it.shown_on.clone());
        let lost = shown_on.map(|id| Input::Remarked(id, Remark::PromptsLost(1)));
        let _ = self.engine.apply(Vec::from_iter(lost)).await;
    }
}

impl Drop for Position {
    fn drop(&mut self) {
        if let Some(line) = lock(&self.lines.all).get_mut(&self.first_id) {
            line.positions
                .send_modify(|positions| positions.retain(|number| *number != self.number));
            line.commands.retain(|number| *number != self.number);
            line.held -= u32::from(self.is_held);
        }
        let (lines, engine, first_id) =
            (self.lines.clone(), self.engine.clone(), self.first_id.clone());
        tokio::spawn(async move { lines.publish(&engine, &first_id).await });
    }
}
