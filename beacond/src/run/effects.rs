//! Passes what the engine has committed on to the parts that act on it.

use std::sync::Arc;

use beacon_core::{Moment, SessionId, Tracker};
use beacon_proto::v1::{Session, State};

use crate::actions::Actions;
use crate::alerts::Alerts;
use crate::convert::view;
use crate::engine::{Committed, Effects};
use crate::observe::sources::Sources;
use crate::observe::{
    Checkouts, Dialogs, FocusJudge, Meters, Panes, Processes, Screens, Sightings,
};
use crate::remote::Mirrors;

pub struct Parts {
    pub sources: Sources,
    pub panes: Arc<Panes>,
    pub processes: Arc<Processes>,
    pub dialogs: Arc<Dialogs>,
    pub screens: Arc<Screens>,
    pub sightings: Arc<Sightings>,
    pub focus: Arc<FocusJudge>,
    pub alerts: Alerts,
    pub checkouts: Arc<Checkouts>,
    pub meters: Arc<Meters>,
    pub mirrors: Mirrors,
    pub actions: Arc<Actions>,
}

impl Effects for Parts {
    fn after_commit(&self, tracker: &Tracker, Committed { sessions, remote, alerts }: Committed) {
        for (id, session) in &remote {
            // A lost link deals with nothing, so its banners stay.
            let is_dealt_with =
                |session: &Session| !session.unread && session.unreachable_time.is_none();
            if session.as_ref().is_none_or(is_dealt_with) {
                let state = session.as_ref().map_or(State::Ended, Session::state);
                self.alerts.withdraw(&SessionId(id.clone()), state);
            }
        }
        for id in &sessions {
            match tracker.get(id) {
                Some(session) if session.is_unread() && !session.is_snoozed() => {}
                Some(session) => self.alerts.withdraw(id, view::state(session.state())),
                None => self.alerts.withdraw(id, State::Ended),
            }
        }
        for alert in alerts {
            if let Some(session) = tracker.get(&alert.session) {
                self.alerts.raise(alert, view::session(session));
            }
        }
        self.checkouts.sessions_changed(tracker, &sessions);
        self.actions.check_held_answers(sessions.iter().filter_map(|id| tracker.get(id)));
        self.processes.sessions_changed(tracker, &sessions);
        self.meters.sessions_changed(tracker, &sessions);
        // A conversation's files are followed until the last session that holds it has ended.
        let changed = sessions.iter().filter_map(|id| tracker.get(id));
        self.sources.sessions_changed(changed.filter(|session| !tracker.is_outlived(session)));
        let has_changes = !sessions.is_empty() || !remote.is_empty();
        if has_changes {
            self.dialogs.sessions_changed();
            self.screens.sessions_changed();
            self.sightings.sessions_changed();
            self.focus.sessions_changed();
        }
        self.panes.reschedule(tracker, has_changes);
    }

    fn status_changed(&self) {
        self.panes.list_soon();
    }

    fn swept(&self, aged: Moment) {
        self.actions.worktrees.expire(aged);
        self.actions.worktrees.trim_snapshots(aged);
    }

    fn woke_from_sleep(&self) {
        self.panes.list_soon();
        self.mirrors.woke();
    }
}
