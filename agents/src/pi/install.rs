//! Beacon's extension in Pi's folder, which Pi loads with no question and no network.

use std::path::Path;

use beacon_proto::v1::Finding;

use super::{NAME, Pi};
use crate::kit::own_file::OwnFile;
use crate::kit::{mcp, plugin};
use crate::seam::{Checked, HomeCheck, Installer, McpFile, Registration, SettingsFile, Version};

/// The first version that tells an extension of a dialog.
const WITH_DIALOGS: Version = [0, 84, 4];

const EXTENSION: OwnFile = OwnFile {
    agent: NAME,
    name: "extensions/beacon-hook.js",
    registrations: &[
        Registration::untimed("session_start"),
        Registration::untimed("before_agent_start"),
        Registration::untimed("agent_start"),
        Registration::untimed("tool_execution_start").permission(),
        Registration::untimed("tool_execution_end"),
        Registration::untimed("ui_prompt_start").permission(),
        Registration::untimed("ui_prompt_end").permission(),
        Registration::untimed("agent_end"),
        Registration::untimed("agent_settled"),
        Registration::untimed("session_before_compact"),
        Registration::untimed("session_compact"),
        Registration::untimed("session_compact_failed"),
        Registration::untimed("session_shutdown"),
    ],
    text: |registrations| plugin::text(NAME, registrations, include_str!("extension.js")),
};

impl Installer for Pi {
    fn mcp_file(&self, home: &Path, _user_home: &Path) -> McpFile {
        let path = home.join("mcp.json");
        McpFile { path, edit: |text, is_wanted| mcp::edit_usual(text, Vec::new(), is_wanted) }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&EXTENSION]
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let mut check = EXTENSION.check(home)?;
        if let Some(check) =
            check.as_mut().filter(|_| home.version.is_some_and(|it| it < WITH_DIALOGS))
        {
            let message = "this version tells of no dialog, so Beacon shows one as work";
            check.findings.push(Finding::notice(NAME, message).with_fix("update Pi"));
        }
        Ok(check)
    }
}
