//! Logs that mark no end of a turn, or that count only where no hook runs.

use super::{FactMeta, Rules};
use crate::{End, Fact, LogUse, Outcome, Phase, Source, TitleRank};

impl Rules<'_> {
    /// Whether the hooks tell this fact better. If so, what they cannot tell is taken from it.
    pub(super) fn is_left_to_hooks(&mut self, meta: FactMeta, fact: &Fact) -> bool {
        let log = self.evidence.traits.log;
        if meta.source != Source::Log || !self.evidence.is_hooked || log == LogUse::Full {
            return false;
        }
        match fact {
            Fact::Prompted { text, .. } => {
                let text = text.as_deref().unwrap_or_default();
                self.session.titles.set(TitleRank::FirstPrompt, text);
                if log == LogUse::AllButPrompts && self.session.is_in_turn() {
                    let turn = &mut self.evidence.turn;
                    turn.seen_in_log = true;
                    turn.accepted = true;
                    turn.queued = false;
                }
                true
            }
            Fact::Titled(..) => false,
            _ => log == LogUse::TitlesOnly,
        }
    }

    /// After a restart a held turn's lines are read again, and these logs name no turn.
    pub(super) fn is_reread_from_log(&self, meta: FactMeta) -> bool {
        let is_before_rest =
            matches!(self.session.phase(), Some(Phase::Held { since }) if meta.at < *since);
        meta.source == Source::Log && self.evidence.traits.log != LogUse::Full && is_before_rest
    }

    pub(super) fn answered(&mut self, meta: FactMeta, answered: bool) {
        if self.session.open_turn().is_none_or(|turn| meta.at < turn.started_at) {
            return;
        }
        self.evidence.turn.answered = answered;
        let Some(Phase::Closing(end)) = self.session.phase().filter(|_| answered).cloned() else {
            return;
        };
        if end.presumed {
            let end = End::presumed(Outcome::Ready, end.at);
            self.set_phase(Phase::Closing(end), Some(self.presumed_answer_due()));
        } else if let Some(due) = self.confirmation_due(&end) {
            self.evidence.turn.due = Some(self.evidence.turn.due.unwrap_or(due).min(due));
        }
    }
}
