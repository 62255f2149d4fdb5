//! The plain facts about an agent, which every program may use.

use std::path::{Path, PathBuf};

use beacon_core::{AgentTraits, LogUse};
use beacon_system::path_from_env;
use beacon_system::recognise::Matcher;

/// An agent's version, such as `[2, 1, 358]`.
pub type Version = [u32; 3];

pub trait BuiltIn: Sync {
    fn profile(&self) -> &'static Profile;
}

#[derive(Debug)]
pub struct Profile {
    /// Its name in the API and in settings, which is also the command that starts it.
    pub name: &'static str,
    /// What rows and banners call it.
    pub label: &'static str,
    /// What its makers call it.
    pub product: &'static str,
    pub colour: Colour,
    pub matcher: Matcher,
    /// The variable that moves its configuration folder.
    pub home_variable: &'static str,
    /// Where that folder is within the one that the variable names, if it is not that very one.
    pub home_below_variable: Option<&'static str>,
    /// That folder's usual place, from the user's home.
    pub home_folder: &'static str,
    /// The arguments that reopen a conversation. Its id follows them.
    pub resume_arguments: &'static [&'static str],
    /// What reopens one in another folder than its own, with `{id}`, `{log}` and `{folder}` to fill in.
    /// Empty if the agent cannot do that.
    pub resume_elsewhere: &'static [&'static str],
    /// The command that opens a conversation which its background service runs, if it has one.
    pub service_command: Option<&'static str>,
    /// Keeps it from a server that it shares, whose variables its commands would get.
    pub own_server_flag: Option<&'static str>,
    pub traits: AgentTraits,
    /// The newest version that Beacon's tests have run against.
    pub tested_version: Version,
}

/// One of a terminal's own colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Blue,
    Cyan,
    Green,
    Magenta,
    Red,
    Yellow,
}

impl Profile {
    pub fn usual_home(&self, user_home: &Path) -> PathBuf {
        user_home.join(self.home_folder)
    }

    /// The conversation that a command line resumes, if it names one.
    pub fn resumed_key<'a>(&self, arguments: &'a [String]) -> Option<&'a String> {
        let last = self.resume_arguments.last()?;
        arguments.iter().skip_while(|word| word != last).nth(1)
    }

    /// Whether its hooks may be absent while its files name no process.
    pub fn may_stray(&self) -> bool {
        self.traits.log != LogUse::Full
    }

    /// Where this process's environment moves its configuration folder to.
    pub fn moved_home(&self) -> Option<PathBuf> {
        path_from_env(self.home_variable).map(|value| self.home_named_by(value))
    }

    /// The configuration folder that this value of its variable gives.
    pub fn home_named_by(&self, mut value: PathBuf) -> PathBuf {
        value.extend(self.home_below_variable);
        value
    }

    /// The value of its variable that gives this configuration folder.
    pub fn value_naming<'a>(&self, home: &'a Path) -> &'a Path {
        self.home_below_variable.and(home.parent()).unwrap_or(home)
    }

    /// The folder that it would use if this process started it.
    pub fn home(&self, user_home: &Path) -> PathBuf {
        self.moved_home().unwrap_or_else(|| self.usual_home(user_home))
    }
}
