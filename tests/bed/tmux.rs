//! A real tmux server, and real clients attached to it.

use std::path::PathBuf;

use beacon_system::process;
use rustix::process::Signal;

use super::{Bed, run, signal, until};

pub struct Tmux<'a> {
    pub bed: &'a Bed,
    pub socket: PathBuf,
}

/// A client, which runs in a pane of another server so that its screen can be read.
pub struct Terminal<'a> {
    pub outer: Tmux<'a>,
    pub name: String,
    pub pid: u32,
}

impl Bed {
    /// A server in tmux's socket folder, with the session `work`.
    pub fn tmux(&self, name: &str) -> Tmux<'_> {
        let folder = self.path(&format!("tmux/tmux-{}", rustix::process::getuid().as_raw()));
        beacon_system::files::create_private_dir(&folder).unwrap();
        Tmux::start(self, folder.join(name), "sh")
    }
}

impl<'a> Tmux<'a> {
    pub fn start(bed: &'a Bed, socket: PathBuf, command: &str) -> Tmux<'a> {
        let tmux = Tmux { bed, socket };
        tmux.run(&[
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-s",
            "work",
            "-n",
            "home",
            "-x",
            "120",
            "-y",
            "40",
            command,
        ]);
        // A message must outlast the slowest look at the screen.
        tmux.run(&["set", "-s", "escape-time", "0", ";", "set", "-g", "display-time", "10000"]);
        tmux
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output =
            run(self.bed.command("tmux").args(["-u", "-S"]).arg(&self.socket).args(arguments), b"");
        assert_eq!(output.code, 0, "tmux {arguments:?}: {output:?}");
        output.out.trim_end().to_owned()
    }

    /// Kills the server under its panes, and returns once it has gone.
    pub fn crash(&self) {
        let pid = self.show("", "#{pid}").parse().unwrap();
        self.run(&["kill-server"]);
        until(|| process::info(pid), Option::is_none);
    }

    pub fn show(&self, target: &str, format: &str) -> String {
        self.run(&["display-message", "-p", "-t", target, format])
    }

    /// Opens a window in the background, in a folder of its name. Returns its pane.
    pub fn window(&self, session: &str, name: &str, command: &str) -> String {
        let folder = self.bed.path("home").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        let session = format!("{session}:");
        self.run(&[
            "new-window",
            "-d",
            "-P",
            "-F",
            "#{pane_id}",
            "-t",
            &session,
            "-n",
            name,
            "-c",
            folder.to_str().unwrap(),
            command,
        ])
    }

    pub fn screen(&self, pane: &str) -> String {
        self.run(&["capture-pane", "-p", "-t", pane])
    }

    #[track_caller]
    pub fn until_shown(&self, pane: &str, text: &str) -> String {
        until(|| Screen(self.screen(pane)), |screen| screen.0.contains(text)).0
    }

    pub fn keys(&self, pane: &str, keys: &[&str]) {
        self.run(&[&["send-keys", "-t", pane], keys].concat());
    }

    /// `$TMUX`, as a process in a pane has it.
    pub fn variable(&self) -> String {
        format!("{},{},0", self.socket.display(), self.show("", "#{pid}"))
    }

    pub fn attach(&self, session: &str) -> Terminal<'a> {
        let clients = || self.run(&["list-clients", "-F", "#{client_name} #{client_pid}"]);
        let before = clients();
        // Under a shell that stays, since tmux wakes a pane's own process when it is suspended.
        let attach =
            format!("unset TMUX; tmux -u -S {} attach -t {session}; cat", self.socket.display());
        let outer =
            Tmux::start(self.bed, self.bed.path(&format!("tmp/t{:x}", fastrand::u32(..))), &attach);
        // tmux 3.2 ignores the size that a detached session is given.
        outer.run(&["resize-window", "-x", "120", "-y", "40"]);
        let new = until(
            || clients().lines().find(|line| !before.contains(line)).map(str::to_owned),
            Option::is_some,
        )
        .unwrap();
        let (name, pid) = new.split_once(' ').unwrap();
        let widths = || self.run(&["list-clients", "-F", "#{client_name} #{client_width}"]);
        until(widths, |all| all.lines().any(|line| line == format!("{name} 120")));
        Terminal { outer, name: name.to_owned(), pid: pid.parse().unwrap() }
    }

    /// The session and the pane that a client shows, such as `work %1`.
    pub fn view_of(&self, terminal: &Terminal) -> String {
        let clients =
            self.run(&["list-clients", "-F", "#{client_name} #{session_name} #{pane_id}"]);
        clients
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{} ", terminal.name)))
            .unwrap()
            .to_owned()
    }
}

impl Terminal<'_> {
    pub fn keys(&self, keys: &[&str]) {
        self.outer.keys("%0", keys);
    }

    #[track_caller]
    pub fn until_shown(&self, text: &str) -> String {
        self.outer.until_shown("%0", text)
    }

    #[track_caller]
    pub fn until_gone(&self, text: &str) {
        until(|| Screen(self.outer.screen("%0")), |screen| !screen.0.contains(text));
    }

    /// Clicks the first place where the text shows.
    #[track_caller]
    pub fn click(&self, text: &str) {
        let screen = self.until_shown(text);
        let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        let at =
            format!("\x1b[<0;{};{}", line[..line.find(text).unwrap()].chars().count() + 1, row + 1);
        self.keys(&["-l", &format!("{at}M{at}m")]);
    }

    /// The popup ignores an answer to a request that has only just appeared, and shows no sign of when it stops.
    #[track_caller]
    pub fn read(&self, request: &str) {
        self.until_shown(request);
        std::thread::sleep(std::time::Duration::from_millis(900));
    }
}

impl Drop for Tmux<'_> {
    /// Ends the server and all that it started.
    fn drop(&mut self) {
        let asked = run(
            self.bed.command("tmux").arg("-S").arg(&self.socket).args([
                "display-message",
                "-p",
                "#{pid}",
            ]),
            b"",
        );
        let mut family: Vec<u32> = asked.out.trim().parse().into_iter().collect();
        let mut index = 0;
        while let Some(pid) = family.get(index) {
            family.extend(process::children(*pid));
            index += 1;
        }
        family.iter().for_each(|pid| signal(*pid, Signal::KILL));
        until(|| family.iter().filter_map(|pid| process::info(*pid)).count(), |left| *left == 0);
    }
}

/// Prints as it looks.
struct Screen(String);

impl std::fmt::Debug for Screen {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "\n{}", self.0)
    }
}
