//! How sessions end: closed, replaced in their pane, or gone with their process.

use super::Tracker;
use super::cut_offs::Downfall;
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::{Closure, Hosting, Moment, NoPane, Observation, ProcessId, Session, SessionId, Source};

impl Tracker {
    pub(super) fn closed(&mut self, id: &SessionId, observation: &Observation, closure: Closure) {
        let Some(session) = self.get(id) else { return };
        let meta = FactMeta::new(observation.at, observation.source);
        let from = observation.origin.as_ref().and_then(|origin| origin.process);
        let hosting = observation.origin.as_ref().map_or(session.hosting, |origin| origin.hosting);
        // A shared server closes a thread when it unloads it, even one that a pane is opening.
        let on_show =
            hosting == Hosting::Shared && session.viewer.is_some() && session.pane().is_some();
        let moved_on =
            from.is_some_and(|from| session.process.is_some() && !session.runs_in(from.id));
        let overtaken = session.turn.as_ref().is_some_and(|turn| observation.at < turn.started_at);
        if on_show || moved_on || overtaken {
            return self.update_session(id, |rules| {
                rules.journaled(meta, "closed, but still in use", |_| {})
            });
        }
        let pane = session.pane().cloned();
        if closure == Closure::Replaced && self.sessions[id].runs_on_unseen() {
            self.replaced_in_pane(id, observation.at);
        } else {
            self.update_session(id, |rules| {
                rules.journaled(meta, "closed", |rules| rules.exit(observation.at));
                if closure == Closure::Replaced {
                    rules.session.unread = None;
                    rules.session.details.restore_point = None;
                }
            });
        }
        if let Some(pane) = pane.filter(|_| closure == Closure::Replaced) {
            self.bind_placeholder(&pane);
        }
    }

    /// The person has switched this session's process to another conversation.
    pub(super) fn replaced_in_pane(&mut self, id: &SessionId, at: Moment) {
        let Some(session) = self.get(id) else { return };
        if session.is_placeholder() {
            // The conversation that has been found there has the same turn.
            self.update_session(id, |rules| rules.void_open_turn());
            self.changes
                .earlier_turns
                .extend(self.get(id).and_then(|it| Some((id.clone(), it.turn.clone()?))));
            return self.remove(id);
        }
        self.unbind(id, NoPane::Superseded);
        self.update_session(id, |rules| {
            // They were at its prompt, so they have seen what it last said.
            rules.session.unread = None;
            let goes_on = rules.session.hosting != Hosting::Own
                || rules.evidence.named_by_title
                || rules.evidence.traits.runs_unseen;
            if !(goes_on && rules.session.open_turn().is_some()) {
                rules.journaled(
                    FactMeta::new(at, Source::Place),
                    "replaced in its pane",
                    |rules| {
                        rules.close_turn_silently(at);
                        rules.end_session(at);
                    },
                );
            }
            rules.session.details.restore_point = None;
            rules.evidence.was_left = true;
            rules.evidence.reading = None;
            rules.evidence.named_by_title = false;
            rules.evidence.turn.seen_active = false;
        });
    }

    /// A conversation that went on out of sight is over once its turn is.
    pub(super) fn end_if_replaced_and_done(&mut self, id: &SessionId) {
        let over = self.sessions.get(id).is_some_and(|Tracked { session, evidence, .. }| {
            session.is_live()
                && session.has_no_pane_because(NoPane::Superseded)
                && (session.hosting == Hosting::Shared || evidence.was_left)
                && session.open_turn().is_none()
        });
        if over {
            self.end(id, FactMeta::new(self.now, Source::Place), "no pane shows it");
        }
    }

    pub(super) fn exited(&mut self, process: ProcessId, at: Moment) {
        let mut servers = self.servers().into_iter().chain(self.listings.keys().cloned());
        if let Some(server) = servers.find(|server| server.process == process) {
            self.cut_off(&server, at, Downfall::Server);
            self.server_gone(&server, at);
        }
        self.forget_occupant(process);
        self.quiet_processes.remove(&process);
        for id in self.run_by(process).map(|session| session.id.clone()).collect::<Vec<_>>() {
            let Some(Tracked { session, evidence, .. }) = self.sessions.get(&id) else { continue };
            let meta = FactMeta::new(at.max(evidence.heard_at), Source::Process);
            let was_host = session.process == Some(process);
            match session.hosting {
                Hosting::Service if !was_host => self.lose_viewer(&id),
                // The viewer starts a new server, and its title tells what became of the turn.
                Hosting::Shared if was_host && session.viewer.is_some() => {
                    self.update_session(&id, |rules| {
                        rules.session.process = None;
                        rules.session.tasks.clear();
                        rules.review_hold(meta.at);
                    });
                }
                _ => self.end(&id, meta, "exited"),
            }
        }
    }

    /// Ends even the sessions whose process was never known.
    pub(super) fn rebooted(&mut self, at: Moment) {
        for server in self.servers() {
            self.cut_off(&server, at, Downfall::Machine);
            self.server_gone(&server, at);
        }
        for id in self.live_where(|tracked| !tracked.session.is_demo()) {
            self.end(&id, FactMeta::new(at, Source::Process), "the machine restarted");
        }
    }

    pub(super) fn end(&mut self, id: &SessionId, meta: FactMeta, why: &'static str) {
        // One that a prompt was meant for stays, so that the loss can be told. So does one
        // whose screen has shown a turn.
        let is_owed_nothing =
            |it: &Session| it.details.queued == 0 && !it.has_unseen_loss() && it.turn.is_none();
        if self.get(id).is_some_and(|it| it.is_placeholder() && is_owed_nothing(it)) {
            return self.remove(id);
        }
        self.update_session(id, |rules| {
            rules.journaled(meta, why, |rules| rules.end_session(meta.at))
        });
    }
}

impl Tracked {
    fn runs_on_unseen(&self) -> bool {
        self.evidence.traits.runs_unseen && self.session.open_turn().is_some()
    }
}
