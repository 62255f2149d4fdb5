//! What `install`, `uninstall` and `doctor` need of an agent. It works on text, and the command
//! line previews, backs up and writes.

use std::path::{Path, PathBuf};

use beacon_proto::v1::Finding;

use super::profile::{BuiltIn, Version};

/// From the user's home: a link to the folder of Beacon's programs, where hooks look first.
pub const PROGRAMS_LINK: &str = ".local/state/beacon/programs";

pub trait Installer: BuiltIn {
    /// The files that Beacon edits in the agent's folder. The first one holds the hooks.
    fn files(&self) -> &'static [&'static dyn SettingsFile];

    /// The files to add to in this folder, where that depends on what it holds.
    fn files_to_add_to(&self, _home: &Path) -> &'static [&'static dyn SettingsFile] {
        self.files()
    }

    /// The files that `install --print` gives.
    fn files_to_print(&self) -> &'static [&'static dyn SettingsFile] {
        self.files()
    }

    /// Where it lists its MCP servers, given its folder and the user's home.
    fn mcp_file(&self, home: &Path, user_home: &Path) -> McpFile;

    /// The settings that keep hooks from running, however well they are installed.
    fn switches(&self, _scope: Scope) -> Vec<Switch> {
        Vec::new()
    }

    /// The oldest version that is safe to install into, if what is installed depends on the version.
    fn oldest_version(&self) -> Option<Version> {
        None
    }

    /// Whether Beacon's hooks in this folder will run. The error says why the first file is unreadable.
    /// `None` if it has none of them.
    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String>;
}

/// A file of settings, and how Beacon's MCP server is listed in it.
pub struct McpFile {
    pub path: PathBuf,
    /// Lists the server in the file's text, or with `false` takes it out.
    pub edit: fn(&str, bool) -> Result<String, String>,
}

/// One file in an agent's folder. Its text has plain line ends, and is empty if there is no file.
pub trait SettingsFile: Sync {
    /// Its path from the agent's folder.
    fn name(&self) -> &'static str;

    /// The error says why the text cannot be read.
    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String>;

    /// Takes out all that `add` could put in.
    fn remove(&self, text: &str) -> Result<String, String>;

    /// Whether the file is wholly Beacon's, so that an uninstall deletes it.
    fn is_own(&self) -> bool {
        false
    }

    /// What the person must do once the file has changed.
    fn next_step(&self) -> Option<&'static str> {
        None
    }
}

pub struct Setup<'a> {
    /// Where the file is, for messages.
    pub path: &'a Path,
    /// The path of `beacon-hook`.
    pub program: &'a Path,
    /// `None` if the agent would not say.
    pub version: Option<Version>,
    pub with_permission_hooks: bool,
    /// Lines that name a fixed path are replaced even if they work.
    pub rewrites_hooks: bool,
}

pub struct Added {
    pub text: String,
    pub warnings: Vec<String>,
}

/// Whose settings to look at.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// An administrator's, and this process's environment.
    Machine,
    Home(&'a Path),
    /// Those of an agent that is started in this folder.
    Project(&'a Path),
}

#[derive(Debug, PartialEq)]
pub struct Switch {
    /// Such as "`a` is on in FILE".
    pub setting: String,
    pub fix: &'static str,
}

/// An agent's folder that `doctor` looks at.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub path: &'a Path,
    pub version: Option<Version>,
    /// The advice for what installing again would mend.
    pub reinstall: &'a str,
}

pub struct HomeCheck {
    pub findings: Vec<Finding>,
    /// `None` for an agent that does not ask for trust.
    pub trusted: Option<bool>,
    /// Some hook finds its program through [`PROGRAMS_LINK`] or `PATH`.
    pub is_portable: bool,
}

/// One hook to register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registration {
    pub event: &'static str,
    /// The first version known to accept it. `None` if every supported one does.
    pub since: Option<Version>,
    /// It tells of a request, and can be left out.
    pub is_permission: bool,
    /// In seconds. `None` leaves the agent's default.
    pub timeout: Option<u32>,
}

impl Registration {
    pub(crate) const fn new(event: &'static str, timeout: u32) -> Self {
        Registration { event, since: None, is_permission: false, timeout: Some(timeout) }
    }

    pub(crate) const fn untimed(event: &'static str) -> Self {
        Registration { timeout: None, ..Registration::new(event, 0) }
    }

    pub(crate) const fn since(self, version: Version) -> Self {
        Registration { since: Some(version), ..self }
    }

    pub(crate) const fn permission(self) -> Self {
        Registration { is_permission: true, ..self }
    }
}
