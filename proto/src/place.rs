//! A session's place, in the words that every frontend uses.

use crate::v1::{Pane, Place, PlaceKind};

impl Place {
    pub fn of_pane(pane: &Pane) -> Place {
        Place {
            kind: PlaceKind::Tmux.into(),
            description: format!("{} › {}", pane.session, pane.window),
        }
    }

    pub(crate) fn kind_word(&self) -> String {
        self.kind().as_str_name().trim_start_matches("PLACE_KIND_").to_lowercase()
    }
}
