//! Finds a conversation's pane by its title, for agents whose hooks cannot tell.
//!
//! Such an agent runs all its conversations in one shared server, and a pane only views one of
//! them. Each title is sorted into a [`TitleCase`], which alone decides what happens to the pane.

use std::time::Duration;

use super::Tracker;
use super::title_matching::{names, names_now_or_formerly};
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::{
    Activity, Binding, Hosting, Moment, NoPane, Occupant, Pane, ParsedTitle, Proof, Session,
    SessionId, Source, TitleRank,
};

/// How long after its launch an agent's title may show work with no turn.
const AGENT_STARTUP: Duration = Duration::from_secs(3);

/// What a title means for its pane. The current conversation is the one bound to that pane.
enum TitleCase {
    /// The name has gone, and a conversation has just opened in this folder with no turn yet. A
    /// side chat opens a moment before its turn starts, and the pane is not idle then.
    SideChatOpening,
    /// The name has gone. `/new` fires no hook, so this is the only sign that the pane moved on.
    NameLost,
    /// It shows work and no name, as in the first second of a conversation's first turn.
    UnnamedAndBusy,
    /// It shows neither work nor a name, as before the first prompt.
    UnnamedAndNotBusy,
    /// It names the current conversation, perhaps by an earlier name, since titles lag.
    NamesCurrent,
    /// It names exactly one other conversation, as after `/resume`, which fires no hook.
    NamesOther(SessionId),
    /// An unknown name follows the first prompt. The first turn generates the conversation's name,
    /// and the title may show it before the agent's index does.
    GivesGeneratedName(SessionId),
    /// An unknown name, in a pane whose conversation was proved some other way and never named by
    /// a title. The person can set the title to show other things, so it disproves nothing.
    NeverNamedCurrent,
    /// The current conversation was bound on timing alone, and the first name is not its own.
    WrongGuess { guessed: SessionId, candidates: Vec<SessionId> },
    /// The pane has moved on, to a conversation that is unknown or is one of several. Names are
    /// not unique: `/fork` keeps the name, and two first prompts may be the same.
    LeftCurrent { candidates: Vec<SessionId> },
    /// As `LeftCurrent`, in a pane that had no conversation.
    Unidentified { candidates: Vec<SessionId> },
}

impl Tracker {
    pub(super) fn title_read(
        &mut self,
        pane: &Pane,
        occupant: &Occupant,
        title: &ParsedTitle,
        at: Moment,
    ) {
        let case = if title.is_unnamed() {
            self.unnamed_case(pane, occupant, title)
        } else {
            self.named_case(pane, occupant, title)
        };
        match case {
            // The title is not the current conversation's, so neither is its activity.
            TitleCase::SideChatOpening => return,
            TitleCase::NameLost => {
                self.bind_placeholder(pane);
                self.bind_by_timing(pane, occupant, title);
            }
            TitleCase::UnnamedAndBusy => self.bind_by_timing(pane, occupant, title),
            TitleCase::UnnamedAndNotBusy | TitleCase::NeverNamedCurrent => {}
            TitleCase::NamesCurrent => self.confirm_by_title(pane),
            TitleCase::NamesOther(id) => {
                let proof =
                    if title.key_prefix.is_some() { Proof::TitleKey } else { Proof::TitleName };
                self.bind_viewer(&id, pane, occupant, proof);
                self.confirm_by_title(pane);
            }
            TitleCase::GivesGeneratedName(id) => {
                let name = title.name.as_deref().unwrap_or_default();
                self.update_session(&id, |rules| rules.session.titles.set(TitleRank::Agent, name));
            }
            TitleCase::WrongGuess { guessed, candidates } => {
                // Unbound first, so that losing the pane does not end it.
                self.unbind(&guessed, NoPane::Unproved);
                self.update_session(&guessed, |rules| rules.session.viewer = None);
                self.bind_placeholder(pane);
                self.mark_ambiguous(&candidates);
            }
            TitleCase::LeftCurrent { candidates } => {
                self.bind_placeholder(pane);
                self.mark_ambiguous(&candidates);
            }
            TitleCase::Unidentified { candidates } => self.mark_ambiguous(&candidates),
        }
        self.apply_title_activity(pane, occupant, title.activity, at);
    }

    fn unnamed_case(&self, pane: &Pane, occupant: &Occupant, title: &ParsedTitle) -> TitleCase {
        let was_named =
            self.conversation_in(pane).is_some_and(|current| current.evidence.named_by_title);
        let one_is_opening =
            || self.new_unbound_sessions(occupant).next().is_some_and(|new| !new.is_in_turn());
        match title.activity {
            Activity::Resting if was_named && one_is_opening() => TitleCase::SideChatOpening,
            _ if was_named => TitleCase::NameLost,
            Activity::Busy => TitleCase::UnnamedAndBusy,
            _ => TitleCase::UnnamedAndNotBusy,
        }
    }

    fn named_case(&self, pane: &Pane, occupant: &Occupant, title: &ParsedTitle) -> TitleCase {
        let current = self.conversation_in(pane);
        let names_current = current.is_some_and(|current| names_now_or_formerly(title, current));
        // A fork keeps its name, so a title that shows work for a resting session may mean another.
        let may_be_fork = title.activity == Activity::Busy
            && current.is_some_and(|current| current.session.open_turn().is_none());
        // A side chat begins with its thread's name, so that name at rest may be the thread's again.
        let may_be_parent = title.activity == Activity::Resting
            && current.is_some_and(|it| !names(title, it) && !it.session.is_in_turn());
        if names_current && !may_be_fork && !may_be_parent {
            return TitleCase::NamesCurrent;
        }
        let candidates =
            self.candidates(occupant, title, current.map(|current| &current.session.id));
        if let [only] = candidates.as_slice()
            && !self.is_title_duplicated(pane, occupant, title)
        {
            return TitleCase::NamesOther(only.clone());
        }
        match current {
            Some(_) if names_current => TitleCase::NamesCurrent,
            Some(current) => mismatch_case(current, title, candidates),
            None => TitleCase::Unidentified { candidates },
        }
    }

    /// Records that the title has named the pane's conversation, which makes a guess a proof.
    fn confirm_by_title(&mut self, pane: &Pane) {
        let Some(current) = self.live_conversation_in(pane) else { return };
        self.update_session(&current.session.id.clone(), |rules| {
            rules.evidence.named_by_title = true;
            if let Binding::In { proof: proof @ Proof::TitleTiming, .. } =
                &mut rules.session.binding
            {
                *proof = Proof::TitleName;
            }
        });
    }

    fn mark_ambiguous(&mut self, candidates: &[SessionId]) {
        for id in candidates {
            self.unbind(id, NoPane::Ambiguous);
        }
    }

    /// Gives a pane with no conversation to the one that has just begun a turn in its folder.
    fn bind_by_timing(&mut self, pane: &Pane, occupant: &Occupant, title: &ParsedTitle) {
        let has_placeholder = self.shown_in(pane).is_some_and(Session::is_placeholder);
        let is_starting = self.now.since(occupant.process.launched_at) < AGENT_STARTUP;
        if !has_placeholder || is_starting || self.is_title_duplicated(pane, occupant, title) {
            return;
        }
        let begun = self.new_unbound_sessions(occupant).filter(|session| session.is_in_turn());
        let begun: Vec<_> = begun.map(|session| session.id.clone()).collect();
        if let [only] = begun.as_slice() {
            self.bind_viewer(only, pane, occupant, Proof::TitleTiming);
        }
    }

    pub(super) fn bind_viewer(
        &mut self,
        id: &SessionId,
        pane: &Pane,
        occupant: &Occupant,
        proof: Proof,
    ) {
        let meta = FactMeta::new(self.now, Source::Title);
        self.update_session(id, |rules| {
            rules.journaled(meta, "shown in a pane", |rules| {
                let session = &mut *rules.session;
                if !session.is_live() && !session.runs_in(occupant.process.id) {
                    session.process = None;
                }
                session.ended_at = None;
                if session.process.is_none() {
                    session.hosting = Hosting::Shared;
                }
                session.note_launch(occupant.process);
                session.viewer = Some(occupant.process.id);
                rules.evidence.reading = None;
                rules.evidence.named_by_title = false;
                rules.evidence.title_showed_work = false;
            });
        });
        self.bind(id, pane, proof);
    }
}

/// The case of a title that names neither the current conversation nor exactly one other.
fn mismatch_case(current: &Tracked, title: &ParsedTitle, candidates: Vec<SessionId>) -> TitleCase {
    let session = &current.session;
    let was_named = current.evidence.named_by_title;
    let was_guessed = !was_named && session.binding.proof() == Some(Proof::TitleTiming);
    let is_unknown_name = candidates.is_empty() && title.key_prefix.is_none();
    let awaits_name = session.is_in_turn() && session.titles.agent.is_none();
    if was_guessed {
        TitleCase::WrongGuess { guessed: session.id.clone(), candidates }
    } else if is_unknown_name && !was_named {
        TitleCase::NeverNamedCurrent
    } else if is_unknown_name && awaits_name {
        TitleCase::GivesGeneratedName(session.id.clone())
    } else {
        TitleCase::LeftCurrent { candidates }
    }
}
