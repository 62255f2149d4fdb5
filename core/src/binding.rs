//! Which pane shows a session, and how that is known.

use crate::{Pane, PaneNames, words};

/// A session's pane, or why it has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    In { pane: Pane, proof: Proof, names: PaneNames },
    None(NoPane),
}

impl Binding {
    pub(crate) fn proof(&self) -> Option<Proof> {
        match self {
            Binding::In { proof, .. } => Some(*proof),
            Binding::None(_) => None,
        }
    }

    pub(crate) fn pane_names(&self) -> Option<&PaneNames> {
        match self {
            Binding::In { names, .. } => Some(names),
            Binding::None(_) => None,
        }
    }

    pub(crate) fn set_pane_names(&mut self, new: PaneNames) {
        if let Binding::In { names, .. } = self {
            *names = new;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Stated,
    Ancestry,
    Terminal,
    Foreground,
    TitleKey,
    TitleName,
    /// The one new turn in a folder began as the one unnamed pane there began to spin.
    /// The title confirms or corrects it within about a second.
    TitleTiming,
}

words!(Proof {
    Stated => "stated", Ancestry => "ancestry", Terminal => "terminal",
    Foreground => "foreground", TitleKey => "title-id", TitleName => "title-name",
    TitleTiming => "title-timing",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoPane {
    OutsideAnyPlace,
    /// Its server has not been listed since it named a pane.
    Unchecked,
    /// Neither its ancestors nor its terminal agree with the pane that it named.
    Disproved,
    /// A shared server runs it, and no title names it.
    Unproved,
    Ambiguous,
    Gone,
    Superseded,
    Nested,
    Demo,
}

words!(NoPane {
    OutsideAnyPlace => "outside-tmux", Unchecked => "unchecked", Disproved => "disproved",
    Unproved => "unproved", Ambiguous => "ambiguous", Gone => "gone",
    Superseded => "superseded", Nested => "nested", Demo => "demo",
});
