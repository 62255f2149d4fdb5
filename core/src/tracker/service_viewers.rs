//! Panes whose program holds no conversation, and only shows one that a service runs.

use super::Tracker;
use crate::{Hosting, NoPane, Occupant, Pane, ParsedTitle, Proof, Session, SessionId};

impl Tracker {
    /// Its title, if this occupant is such a viewer.
    pub(super) fn service_viewer_title<'a>(
        &self,
        occupant: &'a Occupant,
    ) -> Option<&'a ParsedTitle> {
        let traits = self.agent_traits.get(&occupant.agent)?;
        occupant.title.as_ref().filter(|_| traits.has_service_viewers)
    }

    pub(super) fn service_viewer_listed(
        &mut self,
        pane: &Pane,
        viewer: &Occupant,
        title: &ParsedTitle,
    ) {
        let named = self.named_in_service(pane, viewer, title);
        let shown = self.shown_in(pane).filter(|shown| shown.is_live());
        match shown {
            Some(shown) if Some(&shown.id) == named.as_ref() => return,
            Some(shown) if shown.is_placeholder() => self.remove(&shown.id.clone()),
            Some(shown) if shown.hosting == Hosting::Service => self.lose_viewer(&shown.id.clone()),
            _ => {}
        }
        let Some(id) = named else { return };
        self.update_session(&id, |rules| rules.session.viewer = Some(viewer.process.id));
        let proof = if title.key_prefix.is_some() { Proof::TitleKey } else { Proof::TitleName };
        self.bind(&id, pane, proof);
    }

    /// The service goes on with it, in no pane.
    pub(super) fn lose_viewer(&mut self, id: &SessionId) {
        self.unbind(id, NoPane::Unproved);
        self.update_session(id, |rules| rules.session.viewer = None);
    }

    /// The one session that the title can mean. A session that two panes show keeps the first.
    fn named_in_service(
        &self,
        pane: &Pane,
        viewer: &Occupant,
        title: &ParsedTitle,
    ) -> Option<SessionId> {
        let is_named = |session: &&Session| match (&title.key_prefix, &session.key) {
            (Some(prefix), Some(key)) => key.starts_with(prefix),
            _ => session.titles.best().is_some_and(|name| title.names(name)),
        };
        let in_service = self
            .live_sessions()
            .filter(|session| session.agent == viewer.agent && session.hosting == Hosting::Service);
        let named = Vec::from_iter(in_service.filter(is_named));
        let chosen = match named[..] {
            [only] if only.pane().is_none() => Some(only),
            _ => named.into_iter().find(|session| session.pane() == Some(pane)),
        };
        chosen.map(|session| session.id.clone())
    }
}
