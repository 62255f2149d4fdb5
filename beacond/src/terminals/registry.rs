//! Which terminal, and which window system, a client is in.

use std::path::Path;

use beacon_system::text;
use tokio::process::Command;

use super::{
    ClientProcess, Terminal, apple_terminal, applescript, ghostty, iterm, kitty, sway, wezterm,
};

impl ClientProcess {
    pub fn name(&self) -> String {
        let file = self.bundle().and_then(Path::file_stem).or(self.program.file_name());
        let file = file
            .map_or("an unknown terminal".to_owned(), |file| text::line(&file.to_string_lossy()));
        self.tabs().map_or(file, |tabs| tabs.name().to_owned())
    }

    /// The command that brings the macOS application forward, or its window that has this folder.
    pub(super) fn opener(&self, folder: Option<&Path>) -> Option<Command> {
        let mut open = Command::new("open");
        match self.bundle() {
            Some(bundle) => open.arg("-a").arg(bundle).args(folder),
            // Its tabs run under a server that lies outside the application.
            None if self.is_iterm_server() => open.args(["-b", iterm::ID]),
            None => return None,
        };
        Some(open)
    }

    fn is_iterm_server(&self) -> bool {
        self.program
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("iTermServer"))
    }

    /// The terminal, if it can be asked for its tabs.
    pub(super) fn tabs(&self) -> Option<&'static dyn Terminal> {
        Some(match (self.program.file_name()?.to_str()?, self.bundle().is_some()) {
            ("ghostty", true) => &ghostty::Ghostty,
            ("Terminal", true) => &apple_terminal::AppleTerminal,
            (name, _) if name == "iTerm2" || self.is_iterm_server() => &iterm::Iterm,
            ("kitty", _) => &kitty::Kitty,
            ("wezterm-gui", _) => &wezterm::Wezterm,
            _ => return None,
        })
    }

    pub(super) fn windows(&self) -> Option<&'static dyn Terminal> {
        if self.variable("SWAYSOCK").is_some() {
            return Some(&sway::Sway);
        }
        #[cfg(target_os = "linux")]
        if self.variable("WAYLAND_DISPLAY").is_some() {
            return Some(&super::wayland::Wayland);
        }
        #[cfg(target_os = "linux")]
        if self.variable("DISPLAY").is_some() {
            return Some(&super::x11::X11);
        }
        None
    }

    pub(super) fn has_control_socket(&self) -> bool {
        ["KITTY_LISTEN_ON", "WEZTERM_UNIX_SOCKET"].iter().any(|name| self.variable(name).is_some())
    }

    pub fn has_desktop(&self) -> bool {
        self.windows().is_some()
    }

    pub(super) fn why_out_of_reach(&self) -> String {
        match self.is_relayed() {
            true => format!("its terminal is on the other side of {}", self.name()),
            false => format!("{} is on no desktop that lists its windows", self.name()),
        }
    }
}

/// The terminals that are open.
pub async fn running_on_macos(client: &ClientProcess) -> Vec<&'static dyn Terminal> {
    let all: [(&str, &'static dyn Terminal); 3] = [
        (ghostty::ID, &ghostty::Ghostty),
        (iterm::ID, &iterm::Iterm),
        (apple_terminal::ID, &apple_terminal::AppleTerminal),
    ];
    let mut running = Vec::new();
    for (id, terminal) in all {
        if applescript::is_running(client, id).await {
            running.push(terminal);
        }
    }
    running
}
