//! Gathers what a place's status line shows: the inbox of every host, less private text.

use beacon_core::{Pane, Server, Tracker};

use super::Panes;
use crate::convert::view;
use crate::places::{InboxStatus, Indicators};

impl Panes {
    pub(super) async fn publish_status(&self, server: &Server, current: &[Indicators]) {
        let Some(status_line) =
            self.places.place_of(server).status_line().filter(|_| !current.is_empty())
        else {
            return;
        };
        let panes =
            Vec::from_iter(current.iter().map(|row| Pane { server: server.clone(), id: row.pane }));
        let read = self.engine.read(move |tracker: &Tracker| {
            let listed =
                tracker.sessions().filter(|session| session.is_listed()).map(view::session);
            let shown = panes
                .iter()
                .filter_map(|pane| Some((pane.id, tracker.shown_in(pane)?.id.0.clone())));
            (Vec::from_iter(listed), shown.collect())
        });
        let Ok((mut sessions, shown)) = read.await else { return };
        sessions.extend(self.mirrors.sessions());
        let previews = self.config.borrow().previews();
        let sessions =
            sessions.into_iter().map(|session| self.mirrors.screen(session, previews)).collect();
        let inbox = InboxStatus { sessions, shown, warnings: self.health.faults().len() };
        status_line.publish(server, current, &inbox).await;
    }
}
