//! The plain facts about an agent, which every program may use.

use std::path::{Path, PathBuf};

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
    /// That folder's usual place, from the user's home.
    pub home_folder: &'static str,
    /// The arguments that reopen a conversation. Its id follows them.
    pub resume_arguments: &'static [&'static str],
    /// The command that opens a conversation which its background service runs, if it has one.
    pub service_command: Option<&'static str>,
    /// The newest version that Beacon's tests have run against.
    pub tested_version: Version,
}

/// One of a terminal's own colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    Cyan,
    Magenta,
}

impl Profile {
    pub fn usual_home(&self, user_home: &Path) -> PathBuf {
        user_home.join(self.home_folder)
    }

    /// Where this process's environment moves its configuration folder to.
    pub fn moved_home(&self) -> Option<PathBuf> {
        path_from_env(self.home_variable)
    }

    /// The folder that it would use if this process started it.
    pub fn home(&self, user_home: &Path) -> PathBuf {
        self.moved_home().unwrap_or_else(|| self.usual_home(user_home))
    }
}
