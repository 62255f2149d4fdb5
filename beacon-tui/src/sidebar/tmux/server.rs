//! Runs tmux against one server.

use std::fs::File;
use std::io::{self};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use beacon_system::places::tmux::{self, sidebar};
use beacon_system::{Paths, files, text};

pub(super) const ON: &str = "on";
/// A sidebar that tmux-resurrect has brought back as a shell is known by its folder.
pub(super) const IS_IN_FOLDER: &str = "#{==:#{pane_current_path},#{@beacon_sidebar_folder}}";

pub struct Server {
    program: PathBuf,
    pub(super) socket: PathBuf,
    pub(super) pid: u32,
    pub(super) folder: PathBuf,
    /// A shell line that runs `beacon tmux sidebar` with this installation's folders.
    pub(super) command: String,
    /// tmux-resurrect has just brought its panes back, and the sidebars among them as shells.
    pub is_restored: bool,
}

impl Server {
    pub fn at(
        paths: &Paths,
        socket: PathBuf,
        pid: Option<u32>,
        command: String,
    ) -> io::Result<Server> {
        let folder = paths.state.join("sidebar");
        files::create_private_dir(&folder)?;
        let (program, folder) = (tmux::program(pid), folder.canonicalize()?);
        let mut server = Server { program, socket, pid: 0, folder, command, is_restored: false };
        let pid = server.run(&[&["display-message", "-p", "#{pid}"]])?;
        server.pid = pid.trim().parse().map_err(io::Error::other)?;
        server.program = tmux::program(Some(server.pid));
        Ok(server)
    }

    pub(super) fn is_on(&self) -> io::Result<bool> {
        Ok(self.option(sidebar::STATE)? == ON)
    }

    /// The process that keeps the sidebars holds its lock.
    pub(super) fn lock_file(&self) -> io::Result<File> {
        File::create(self.folder.join(format!("{}.lock", self.pid)))
    }

    pub(super) fn option(&self, name: &str) -> io::Result<String> {
        Ok(self.run(&[&["show-options", "-gqv", name]])?.trim_end_matches('\n').to_owned())
    }

    /// An empty value unsets it.
    pub(super) fn set(&self, name: &str, value: &str) -> io::Result<()> {
        let words: &[&str] =
            if value.is_empty() { &["set", "-gqu", name] } else { &["set", "-g", name, value] };
        self.run(&[words]).map(drop)
    }

    pub(super) fn run(&self, commands: &[&[&str]]) -> io::Result<String> {
        let mut client = Command::new(&self.program);
        client
            .env_remove("TMUX")
            .env_remove("TMUX_PANE")
            .args(["-u", "-N", "-S"])
            .arg(&self.socket);
        for command in commands {
            client.args(command.iter().map(|word| tmux::whole_word(word))).arg(";");
        }
        let output = client.stdin(Stdio::null()).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(io::Error::other(text::line(&String::from_utf8_lossy(&output.stderr)))),
        }
    }
}
