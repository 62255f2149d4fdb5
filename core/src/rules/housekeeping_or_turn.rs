//! Agents that log housekeeping as they log a turn, so that which it is may show only later.

use super::{FactMeta, Rules};
use crate::{Phase, Source, Turn, TurnKind};

impl Rules<'_> {
    /// A turn that began with no stated cause is no housekeeping once it has a prompt.
    pub(super) fn prompt_joins_housekeeping(&mut self, meta: FactMeta) {
        let joins = |turn: &&mut Turn| {
            turn.kind == TurnKind::Housekeeping
                && turn.has_key(meta.turn_key)
                && meta.at > turn.started_at
        };
        if let Some(turn) = self.session.turn.as_mut().filter(joins) {
            turn.kind = TurnKind::Prompted;
        }
    }

    /// A turn that only the log has told of is housekeeping if a hook says so.
    pub(super) fn hook_names_housekeeping(&mut self, meta: FactMeta) {
        let is_first_hook = meta.source == Source::Hook && !self.evidence.turn.seen_by_hook;
        let is_named = |turn: &&mut Turn| {
            turn.is_open() && turn.keys.len() == 1 && turn.has_key(meta.turn_key)
        };
        if is_first_hook && let Some(turn) = self.session.turn.as_mut().filter(is_named) {
            turn.kind = TurnKind::Housekeeping;
        }
    }

    /// Work that neither running hooks nor the log have told of is housekeeping, such as a recap.
    pub(super) fn name_untold_housekeeping(&mut self) {
        let evidence = &self.evidence;
        let is_untold =
            evidence.is_hooked && !evidence.turn.seen_by_hook && !evidence.turn.seen_in_log;
        if let Some(turn) = self.session.turn.as_mut().filter(|_| is_untold) {
            turn.kind = TurnKind::Housekeeping;
        }
    }

    /// Ends it as no work, since it was none, or another session has the record of it.
    pub(crate) fn void_open_turn(&mut self) {
        if let Some(turn) = self.session.turn.as_mut().filter(|turn| turn.is_open()) {
            turn.kind = TurnKind::Housekeeping;
            self.close_turn_silently(self.now);
            self.session.cleared_at = self.now;
        }
    }

    /// Whether housekeeping would take the place of a turn whose tasks have yet to be announced as done.
    /// A reading that covers tasks shows the housekeeping as work, so there it cannot be passed over.
    pub(super) fn housekeeping_would_hide_tasks(&self) -> bool {
        matches!(self.session.phase(), Some(Phase::Held { .. }))
            && !self.session.waits_on_plan()
            && self.evidence.reading.is_none_or(|reading| !reading.traits().covers_tasks)
    }
}
