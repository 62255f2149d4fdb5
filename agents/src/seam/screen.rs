//! What an agent's pane shows.

use std::path::Path;

use beacon_core::{ParsedTitle, PromptStart, Sighting};

use super::dialogs::Dialogs;
use super::profile::BuiltIn;

/// What the person has told an agent to put in its title.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TitleSettings {
    /// In the agent's own words. `None` leaves its default.
    pub items: Option<Vec<String>>,
}

/// A setting that keeps Beacon from knowing something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Advice {
    pub cause: &'static str,
    pub fix: &'static str,
}

/// An agent whose hooks and files tell everything needs only the first of these.
pub trait Screen: BuiltIn + Dialogs {
    /// What is left to go by when its other sources fail. `screen` has no colours.
    fn sighting(&self, screen: &str) -> Sighting;

    /// `None` if the title says nothing about the agent. `cwd` is where the agent runs, or empty.
    fn parse_title(
        &self,
        _title: &str,
        _settings: &TitleSettings,
        _cwd: &Path,
    ) -> Option<ParsedTitle> {
        None
    }

    /// Reads them from its configuration folder.
    fn title_settings(&self, _home: &Path) -> TitleSettings {
        TitleSettings::default()
    }

    /// What a title with these settings cannot tell.
    fn title_gap(&self, _settings: &TitleSettings) -> Option<Advice> {
        None
    }

    /// The person's prompts that are on the screen.
    fn prompts(&self, _screen: &str) -> Vec<PromptStart> {
        Vec::new()
    }

    /// What to change if no title leads to a conversation, for an agent that is found by its title.
    fn title_advice(&self) -> Option<&'static str> {
        None
    }

    /// What to change if its title shows no work.
    fn title_fix(&self) -> Option<&'static str> {
        self.title_advice()
    }

    /// Which conversation of the agent's service a program with these arguments shows. `None` if it
    /// is no viewer.
    fn viewer_title(&self, _arguments: &[String], _title: &str) -> Option<ParsedTitle> {
        None
    }

    /// Whether the screen shows the question about a proposed plan.
    fn shows_plan(&self, _screen: &str) -> bool {
        false
    }
}
