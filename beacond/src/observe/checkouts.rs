//! Keeps each session's branch up to date, and has its worktree read at each edge of a turn.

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
use crate::worktrees::{Depth, Worktrees};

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
    turns_due: Notify,
}

#[derive(Default)]
struct State {
    seen: HashMap<SessionId, Seen>,
    branches: BTreeSet<SessionId>,
    turns: BTreeSet<SessionId>,
    /// Those of sessions that have left the inbox.
    left_folders: BTreeSet<String>,
    read_at: Option<Instant>,
}

/// A session as it was when it was last looked at.
#[derive(Clone, PartialEq)]
struct Seen {
    folder: String,
    /// Its start, and whether it is open.
    turn: Option<(Moment, bool)>,
    is_live: bool,
    is_at_work: bool,
    label: String,
}

impl Checkouts {
    pub fn new(engine: Handle, worktrees: Arc<Worktrees>) -> Checkouts {
        Checkouts {
            engine,
            worktrees,
            state: Mutex::default(),
            branches_due: Notify::new(),
            turns_due: Notify::new(),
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
                if let Some(last) = state.seen.remove(id) {
                    state.left_folders.insert(last.folder);
                    self.turns_due.notify_one();
                }
                continue;
            };
            let now = Seen {
                folder: folder.to_owned(),
                turn: session.turn.as_ref().map(|turn| (turn.started_at, turn.is_open())),
                is_live: session.is_live(),
                is_at_work: session.is_at_work(),
                label: session.label(),
            };
            if state.seen.insert(id.clone(), now.clone()) == Some(now) {
                continue;
            }
            state.branches.insert(id.clone());
            self.branches_due.notify_one();
            state.turns.insert(id.clone());
            self.turns_due.notify_one();
        }
    }

    pub async fn follow_branches(self: Arc<Self>) {
        loop {
            let is_asked = timeout(INTERVAL, self.branches_due.notified()).await.is_ok();
            let ids = is_asked.then(|| std::mem::take(&mut lock(&self.state).branches));
            self.read_branches(ids).await;
        }
    }

    /// Has each turn's edges marked, and the rows told. It begins with the turns that it has missed.
    pub async fn follow_turns(self: Arc<Self>) {
        let mut folders = self.folders(None).await;
        loop {
            let follow = async |(folder, sessions): (String, Vec<Session>)| {
                let Ok((overview, Some(worktree))) =
                    self.worktrees.overview_around(folder.as_ref()).await
                else {
                    return;
                };
                for session in sessions.iter().filter(|session| !session.is_command()) {
                    let _ = self.worktrees.mark_turn(&overview, &worktree, session).await;
                }
                self.worktrees.tell_rows(&overview).await;
                if overview.worktrees.len() > 1 {
                    // It may have pushed, or have moved the others' base.
                    self.worktrees.refresh_soon(&overview.repository, Depth::None);
                }
            };
            stream::iter(folders).for_each_concurrent(MAX_LOOKS, follow).await;
            self.turns_due.notified().await;
            let (ids, left) = {
                let mut state = lock(&self.state);
                (std::mem::take(&mut state.turns), std::mem::take(&mut state.left_folders))
            };
            folders = self.folders(Some(ids)).await;
            for folder in left {
                folders.entry(folder).or_default();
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
        let _ =
            timeout(duration::patience_up_to(READER_WAIT, Duration::from_secs(1)), reading).await;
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
