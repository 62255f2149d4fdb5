//! Turns a server's sidebars on and off.

use std::io::{self, BufRead, BufReader};
use std::process::{Command, Stdio};

use beacon_system::places::tmux::sidebar;

use super::hooks;
use super::server::{IS_IN_FOLDER, ON, Server};

const PAUSED: &str = "paused";

#[derive(Clone, Copy, PartialEq)]
pub enum Switch {
    On,
    Off,
    Toggle,
    /// tmux-resurrect would take a sidebar for a pane that it has restored already.
    BeforeRestore,
    AfterRestore,
}

impl Server {
    /// Gives whether the sidebars are on, once that is so.
    pub fn switch(&self, switch: Switch) -> io::Result<bool> {
        let state = self.option(sidebar::STATE)?;
        let is_on = state == ON;
        match switch {
            Switch::Toggle if is_on => self.turn_off().map(|()| false),
            Switch::Off => self.turn_off().map(|()| false),
            Switch::BeforeRestore if is_on => self.stop(PAUSED).map(|()| false),
            Switch::BeforeRestore => Ok(false),
            Switch::AfterRestore if state != PAUSED && !self.has_restored_sidebar()? => Ok(is_on),
            Switch::AfterRestore => self.turn_on("keep-restored").map(|()| true),
            Switch::On | Switch::Toggle => self.turn_on("keep").map(|()| true),
        }
    }

    /// Goes before the person's own hooks of tmux-resurrect.
    pub fn follow_restores(&self) -> io::Result<()> {
        let folder = self.folder.to_string_lossy();
        let [command_option, folder_option] = sidebar::RESTORE_OPTIONS;
        self.run(&[
            &["set", "-g", command_option, &self.command],
            &["set", "-g", folder_option, &folder],
        ])?;
        for (hook, ours) in sidebar::RESTORE_HOOKS {
            let theirs = self.option(hook)?.replace(ours, "");
            self.run(&[&["set", "-g", hook, &format!("{ours}{theirs}")]])?;
        }
        Ok(())
    }

    /// `job` is for the process that keeps them.
    fn turn_on(&self, job: &str) -> io::Result<()> {
        if !self.is_on()? {
            // The last process may still be closing its panes.
            self.lock_file()?.lock()?;
        }
        self.follow_restores()?;
        self.run(&[&["set", "-g", sidebar::STATE, ON], &sidebar::WAKE])?;
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", &format!("exec {} {job}", self.command)]).current_dir(&self.folder);
        keeper.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        // It prints a line once the panes are there, or ends if another keeps them.
        let said = keeper.spawn()?.stdout.ok_or(io::ErrorKind::BrokenPipe)?;
        BufReader::new(said).read_line(&mut String::new()).map(drop)
    }

    fn turn_off(&self) -> io::Result<()> {
        self.stop("")?;
        if self.option("@beacon_init")?.is_empty() {
            for (hook, ours) in sidebar::RESTORE_HOOKS {
                self.set(hook, &self.option(hook)?.replace(ours, ""))?;
            }
            sidebar::RESTORE_OPTIONS.into_iter().try_for_each(|name| self.set(name, ""))?;
        }
        Ok(())
    }

    fn stop(&self, state: &str) -> io::Result<()> {
        self.set(sidebar::STATE, state)?;
        self.run(&[&sidebar::WAKE])?;
        self.lock_file()?.lock()?;
        hooks::remove(self)
    }

    fn has_restored_sidebar(&self) -> io::Result<bool> {
        Ok(self.run(&[&["list-panes", "-a", "-F", IS_IN_FOLDER]])?.contains('1'))
    }
}
