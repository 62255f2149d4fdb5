//! Keeps each session's branch, and the size of its changes, up to date.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Input, Moment, Remark, Session, SessionId, Tracker};
use beacon_system::duration;
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use crate::base::lock;
use crate::engine::Handle;
use crate::git;
use crate::worktrees::Worktrees;

/// For a branch that is changed while nothing happens and nobody asks.
const INTERVAL: Duration = Duration::from_secs(300);
/// Branches that were read this recently are good enough for a frontend.
const MAX_AGE: Duration = Duration::from_millis(250);
const READER_WAIT: Duration = Duration::from_millis(100);
const MAX_LOOKS: usize = 4;

pub struct Checkouts {
    engine: Handle,
    worktrees: Arc<Worktrees>,
    state: Mutex<State>,
    branches_due: Notify,
    sizes_due: Notify,
}

#[derive(Default)]
struct State {
    /// Each live session's folder and the start and end of its turn, when it was last looked at.
    seen: HashMap<SessionId, (String, Option<(Moment, bool)>)>,
    branches: BTreeSet<SessionId>,
    sizes: BTreeSet<SessionId>,
    read_at: Option<Instant>,
}

impl Checkouts {
    pub fn new(engine: Handle, worktrees: Arc<Worktrees>) -> Checkouts {
        Checkouts {
            engine,
            worktrees,
            state: Mutex::default(),
            branches_due: Notify::new(),
            sizes_due: Notify::new(),
        }
    }

    /// Notes which of these have moved, or have begun or ended a turn.
    pub fn sessions_changed(&self, tracker: &Tracker, ids: &[SessionId]) {
        let mut state = lock(&self.state);
        for id in ids {
            let session =
                tracker.get(id).filter(|session| session.is_listed() && !session.is_demo());
            let Some((session, folder)) = session.and_then(|it| Some((it, it.work_folder()?)))
            else {
                state.seen.remove(id);
                continue;
            };
            let turn = session.turn.as_ref().map(|turn| (turn.started_at, turn.is_open()));
            let now = (folder.to_owned(), turn);
            if state.seen.insert(id.clone(), now.clone()) == Some(now) {
                continue;
            }
            state.branches.insert(id.clone());
            self.branches_due.notify_one();
            if turn.is_none_or(|(_, is_open)| !is_open) {
                state.sizes.insert(id.clone());
                self.sizes_due.notify_one();
            }
        }
    }

    pub async fn follow_branches(self: Arc<Self>) {
        loop {
            let is_asked = timeout(INTERVAL, self.branches_due.notified()).await.is_ok();
            let ids = is_asked.then(|| std::mem::take(&mut lock(&self.state).branches));
            self.read_branches(ids).await;
        }
    }

    /// One folder at a time, since a large repository keeps git busy.
    pub async fn follow_sizes(self: Arc<Self>) {
        loop {
            self.sizes_due.notified().await;
            let ids = std::mem::take(&mut lock(&self.state).sizes);
            for folder in self.folders(Some(ids)).await.into_keys() {
                self.worktrees.measure(folder.as_ref()).await;
            }
        }
    }

    /// Waits, but not for long, until the branches are known as they are about now.
    pub async fn read_if_stale(self: &Arc<Self>) {
        let ids = {
            let mut state = lock(&self.state);
            let is_stale = state.read_at.is_none_or(|at| at.elapsed() > MAX_AGE);
            if is_stale {
                state.read_at = Some(Instant::now());
            }
            (!is_stale).then(|| std::mem::take(&mut state.branches))
        };
        if ids.as_ref().is_none_or(|ids| !ids.is_empty()) {
            self.read_briefly(ids).await;
        }
    }

    /// `None` means every session in a pane.
    pub async fn read_briefly(self: &Arc<Self>, ids: Option<BTreeSet<SessionId>>) {
        let checkouts = self.clone();
        let reading = tokio::spawn(async move { checkouts.read_branches(ids).await });
        let _ = timeout(duration::patience(READER_WAIT).min(Duration::from_secs(1)), reading).await;
    }

    async fn read_branches(&self, ids: Option<BTreeSet<SessionId>>) {
        let read = async |(folder, sessions): (String, Vec<Session>)| {
            let Ok(checkout) = git::checkout(&folder).await else { return };
            let moved = sessions.into_iter().filter(|it| it.details.checkout != checkout);
            let remark = |it: Session| Input::Remarked(it.id, Remark::CheckedOut(checkout.clone()));
            self.tell(moved.map(remark).collect()).await;
        };
        stream::iter(self.folders(ids).await).for_each_concurrent(MAX_LOOKS, read).await;
    }

    async fn tell(&self, inputs: Vec<Input>) {
        if !inputs.is_empty() {
            let _ = self.engine.apply(inputs).await;
        }
    }

    async fn folders(&self, ids: Option<BTreeSet<SessionId>>) -> BTreeMap<String, Vec<Session>> {
        let group = move |tracker: &Tracker| {
            let sessions = match &ids {
                Some(ids) => Vec::from_iter(ids.iter().filter_map(|id| tracker.get(id))),
                None => tracker.live_sessions().filter(|it| it.pane().is_some()).collect(),
            };
            let mut folders = BTreeMap::<String, Vec<Session>>::new();
            for (folder, session) in
                sessions.into_iter().filter_map(|it| Some((it.work_folder()?, it)))
            {
                folders.entry(folder.to_owned()).or_default().push(session.clone());
            }
            folders
        };
        self.engine.read(group).await.unwrap_or_default()
    }
}
