//! What an agent's pane shows, and the keys that answer it.

use beacon_core::ParsedTitle;

use super::profile::BuiltIn;

/// An agent whose hooks and files tell everything needs none of these.
pub trait Screen: BuiltIn {
    /// `None` if the title says nothing about the agent.
    fn parse_title(&self, _title: &str) -> Option<ParsedTitle> {
        None
    }

    /// What to change if no title leads to a conversation, for an agent that is found by its title.
    fn title_advice(&self) -> Option<&'static str> {
        None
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

    /// Whether a request to run a command can be answered by a key.
    fn answers_by_key(&self) -> bool {
        false
    }

    /// The key that gives this answer. `None` unless the dialog asks about exactly this command.
    fn answer_key(&self, _screen: &str, _command: &str, _approve: bool) -> Option<&'static str> {
        None
    }
}
