//! Reopens the agents that were cut off, each in its conversation and its window.

mod reopener;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::{CutOff, Input, Pane, Remark, RestorePoint, Session, Tracker};
use beacon_proto::v1::{RestoreAgentsResponse, RestoredAgent};

use crate::actions::{Actions, Requester};
use crate::base::api_error::Result;
use crate::base::now;
use crate::convert::view;
use crate::places::Caller;
use reopener::Reopener;
pub(super) use reopener::idle_in;

const FALSE_START_LOOKS: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(7)];

impl Actions {
    /// A dry run only says what would be done.
    pub async fn restore(
        self: &Arc<Self>,
        requester: Requester,
        caller: Caller,
        dry_run: bool,
    ) -> Result<RestoreAgentsResponse> {
        let mut offered = self.memory.restoring.lock().await;
        self.panes.list_if_stale().await;
        let mut reopener = Reopener::new(self, &caller);
        let mut agents = Vec::new();
        let mut reopened = Vec::new();
        for (session, point) in self.engine.read(cut_off).await? {
            let mut agent = RestoredAgent {
                session: Some(view::session(&session)),
                workspace: point.workspace.clone(),
                ..RestoredAgent::default()
            };
            let restore = async {
                let destination = reopener.prepare(&point).await?;
                let conversation = self.conversation_of(&session).await;
                let plan = self.plan_relaunch(conversation, &requester, &destination).await?;
                agent.directory = plan.launch.folder.cwd.clone();
                agent.command = plan.launch.line();
                plan.launch.check().await?;
                agent.error = plan.refusal();
                agent.missing = plan.missing;
                if dry_run {
                    return Ok(());
                }
                let pane =
                    reopener.reopen(&point, &plan.launch, offered.remove(&session.id)).await?;
                agent.pane = Some(pane.id.to_string());
                agent.socket = Some(pane.server.socket.to_string_lossy().into_owned());
                // One that was not started stays cut off, so that a later restore can try again.
                if agent.missing.is_empty() {
                    reopened.push((session.clone(), pane));
                    // At once, so that a caller who hangs up leaves none to be opened twice.
                    let restored = Input::Remarked(session.id.clone(), Remark::Restored);
                    self.engine.send(vec![restored]).await;
                } else {
                    offered.insert(session.id.clone(), pane);
                }
                Result::<()>::Ok(())
            };
            let error = restore.await.err().map(|error| error.message);
            agents.push(RestoredAgent { error: error.or(agent.error), ..agent });
        }
        self.engine.read(|_| ()).await?;
        self.panes.list_soon();
        tokio::spawn(self.clone().notice_false_starts(reopened));
        let missing_servers = reopener
            .missing_servers()
            .map(|socket| socket.to_string_lossy().into_owned())
            .collect();
        Ok(RestoreAgentsResponse { agents, missing_servers })
    }

    /// Cuts off again, with an alert, the agents that have left their panes to the shell at once.
    async fn notice_false_starts(self: Arc<Self>, mut reopened: Vec<(Session, Pane)>) {
        for wait in FALSE_START_LOOKS {
            if reopened.is_empty() {
                return;
            }
            tokio::time::sleep(wait).await;
            let layouts = BTreeMap::from_iter(self.places.layouts().await);
            let root = |pane: &Pane| {
                Some(layouts.get(&pane.server)?.panes.iter().find(|it| it.id == pane.id)?.root)
            };
            let failed =
                reopened.extract_if(.., |(_, pane)| root(pane).and_then(idle_in).is_some());
            let mut failed = Vec::from_iter(failed.map(|(session, _)| session));
            let turn = |session: &Session| session.turn.as_ref().map(|turn| turn.id.clone());
            let unused = move |tracker: &Tracker| {
                failed.retain(|was| {
                    tracker.get(&was.id).is_some_and(|now| !now.is_live() && turn(now) == turn(was))
                });
                failed
            };
            let failed = self.engine.read(unused).await.unwrap_or_default();
            let mut announces = Some(failed.len() as u32);
            let remark = |Session { id, details, .. }| {
                let cut_off = CutOff {
                    at: now(),
                    seen: false,
                    announces: announces.take(),
                    ..details.cut_off?
                };
                Some(Input::Remarked(
                    id,
                    Remark::NotRestored(Box::new(details.restore_point?), cut_off),
                ))
            };
            self.engine.send(failed.into_iter().filter_map(remark).collect()).await;
        }
    }
}

/// Those whose conversations are not open again, in the order of their windows.
fn cut_off(tracker: &Tracker) -> Vec<(Session, RestorePoint)> {
    let is_open = |it: &Session| {
        it.key.as_ref().and_then(|key| tracker.by_key(&it.agent, key)).is_some_and(Session::is_live)
    };
    let sessions = tracker
        .sessions()
        .filter(|it| it.details.cut_off.is_some() && !it.is_live() && !is_open(it));
    let mut all = Vec::from_iter(
        sessions.filter_map(|it| Some((it.clone(), it.details.restore_point.clone()?))),
    );
    all.sort_by_key(|(_, it)| (it.workspace.clone(), it.window_index, it.pane_index));
    all
}
