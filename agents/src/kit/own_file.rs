//! A file in an agent's folder that is wholly Beacon's: a plugin, or a list of hooks.

use beacon_proto::v1::Finding;

use super::folder::read_settings;
use super::hook_line::PROGRAM;
use crate::seam::{Added, Checked, HomeCheck, Registration, SettingsFile, Setup};

pub struct OwnFile {
    pub agent: &'static str,
    pub name: &'static str,
    pub registrations: &'static [Registration],
    /// Gives its text for these events.
    pub text: fn(&[&Registration]) -> String,
}

impl OwnFile {
    fn text(&self, with_permission_hooks: bool) -> String {
        let all = self.registrations.iter();
        (self.text)(&Vec::from_iter(all.filter(|it| with_permission_hooks || !it.is_permission)))
    }

    pub fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let path = home.path.join(self.name);
        let text = read_settings(&path)?;
        if !text.contains(PROGRAM) {
            return Ok(None);
        }
        let path = path.display();
        let finding = if text == self.text(true) || text == self.text(false) {
            Finding::ok(self.agent, format!("configured in {path}"))
        } else {
            let message = format!("{path} has been edited, or is from another version of Beacon");
            Finding::fault(self.agent, message, home.reinstall)
        };
        Ok(Some(HomeCheck { findings: vec![finding], trusted: None, is_portable: true }))
    }
}

impl SettingsFile for OwnFile {
    fn name(&self) -> &'static str {
        self.name
    }

    fn add(&self, _text: &str, setup: &Setup) -> Result<Added, String> {
        Ok(Added { text: self.text(setup.with_permission_hooks), warnings: Vec::new() })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        Ok(without_ours(text))
    }

    fn is_own(&self) -> bool {
        true
    }
}

/// A file of that name which is not Beacon's stays as it is.
pub(crate) fn without_ours(text: &str) -> String {
    if text.contains(PROGRAM) { String::new() } else { text.to_owned() }
}
