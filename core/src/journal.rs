//! The recent past of one session, for `explain`. It holds none of the user's text.

use std::collections::VecDeque;

use crate::{AlertKind, Moment, NoPane, PaneId, Proof, Source, State, Verdict};

const CAPACITY: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub at: Moment,
    pub source: Source,
    pub note: Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    Observed {
        what: &'static str,
        before: State,
        after: State,
    },
    Bound(PaneId, Proof),
    Unbound(NoPane),
    Alert(AlertKind, Verdict),
    /// What became of an alert, in the words of whoever delivered it.
    Delivery(AlertKind, String),
}

impl Note {
    pub(crate) fn bound(pane: PaneId, proof: Proof) -> Note {
        Note::Bound(pane, proof)
    }

    pub(crate) fn unbound(why: NoPane) -> Note {
        Note::Unbound(why)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Journal(VecDeque<Entry>);

impl Journal {
    pub fn write(&mut self, at: Moment, source: Source, note: Note) {
        if self.0.len() == CAPACITY {
            // Tool activity goes first, so that a busy turn does not push out its own start.
            let changed_nothing = |entry: &Entry| matches!(entry.note, Note::Observed { before, after, .. } if before == after);
            let oldest = self.0.iter().take(CAPACITY / 2).position(changed_nothing);
            self.0.remove(oldest.unwrap_or(0));
        }
        self.0.push_back(Entry { at, source, note });
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter()
    }
}
