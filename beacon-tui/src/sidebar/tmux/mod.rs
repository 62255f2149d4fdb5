//! Keeps one sidebar at the right of every window of a tmux server.
//!
//! At the right it is the last pane, so it changes no other's index, and no layout makes it the main one.

mod cells;
mod hooks;
mod listing;
mod pane;
mod server;
mod switch;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;

use beacon_proto::v1::{Caller, Session};

use listing::{Listing, Window};
use pane::Sidebar;
pub use server::Server;
pub use switch::Switch;

/// A look that changes something is followed by another, up to this many times at once.
const MAX_ROUNDS: usize = 4;

pub struct Windows {
    server: Server,
    /// By window.
    sidebars: BTreeMap<String, Sidebar>,
    pipe: PathBuf,
    /// After the first look, a shell in the sidebars' folder is one that the person has opened.
    is_first_look: bool,
    /// The pipe's writing end, and the lock.
    _held: [File; 2],
}

pub struct Look {
    pub shown: Vec<Shown>,
    pub is_settled: bool,
}

/// A sidebar that a client shows.
pub struct Shown {
    pub pane: String,
    pub tty: PathBuf,
    pub columns: u16,
    pub rows: u16,
    pub has_focus: bool,
    /// It changes whenever the pane may have been resized.
    pub layout_mark: u64,
    /// The server, and the pane of its window that the person is on or was on last.
    beside: (u32, String),
}

impl Shown {
    pub fn is_beside(&self, session: &Session) -> bool {
        let pane = session.pane.as_ref().filter(|_| session.host.is_none());
        pane.is_some_and(|pane| (pane.server_pid, &pane.id) == (self.beside.0, &self.beside.1))
    }
}

impl Windows {
    /// `None` if they are off, or another process keeps them.
    pub fn take_over(server: Server) -> io::Result<Option<Windows>> {
        let lock = server.lock_file()?;
        if !server.is_on()? || lock.try_lock().is_err() {
            return Ok(None);
        }
        // A pipe of its own lets the panes of an earlier process close.
        let pipe = server.folder.join(format!("{}.pipe", server.pid));
        let _ = std::fs::remove_file(&pipe);
        // On macOS, no safe call makes one.
        std::process::Command::new("/usr/bin/env").arg("mkfifo").arg(&pipe).status()?;
        let writer = File::options().read(true).write(true).open(&pipe)?;
        hooks::add(&server)?;
        Ok(Some(Windows {
            server,
            sidebars: BTreeMap::new(),
            pipe,
            is_first_look: true,
            _held: [writer, lock],
        }))
    }

    pub fn has(&self, pane: &str) -> bool {
        self.sidebars.values().any(|sidebar| sidebar.pane == pane)
    }

    /// Adds, mends and closes sidebars. `None` once they have been turned off, and are gone.
    pub fn put_right(&mut self) -> io::Result<Option<Look>> {
        let mut rounds = 0;
        loop {
            let listing = listing::read(&self.server, std::mem::take(&mut self.is_first_look))?;
            if !listing.is_on {
                return self.close_all().map(|()| None);
            }
            if !listing.has_hooks {
                hooks::add(&self.server)?;
            }
            rounds += 1;
            let is_settled = !self.mend(&listing);
            if is_settled || rounds == MAX_ROUNDS {
                return Ok(Some(Look { shown: self.shown(&listing), is_settled }));
            }
        }
    }

    /// Gives whether it changed anything. A command fails if its window has just changed or gone.
    fn mend(&mut self, listing: &Listing) -> bool {
        let mut has_changed = false;
        // One that the person has moved to another window is closed, and one that runs another program is theirs.
        let is_lost = |id: &String, sidebar: &mut Sidebar| {
            !listing.windows.get(id).is_some_and(|window| sidebar.is_in(window))
        };
        for (_, sidebar) in self.sidebars.extract_if(.., is_lost) {
            has_changed |= sidebar.abandon(&self.server, listing);
        }
        if has_changed {
            return true;
        }
        for (id, window) in &listing.windows {
            match self.sidebars.get_mut(id) {
                Some(sidebar) if sidebar.can_stay(window) => {
                    has_changed |= sidebar.mend(&self.server, id, window);
                }
                Some(sidebar) if sidebar.was_swapped(window) => {
                    has_changed |= sidebar.swap_back(&self.server, window).is_ok();
                }
                Some(sidebar)
                    if sidebar.was_split(window)
                        && sidebar.pass_split_on(&self.server, window).is_ok() =>
                {
                    has_changed = true;
                }
                Some(sidebar) => {
                    let _ = sidebar.close(&self.server, id, window);
                    has_changed = true;
                }
                None if pane::has_room(window) => {
                    let added = Sidebar::add(&self.server, &self.pipe, id, window);
                    has_changed |= added.is_ok();
                    self.sidebars.extend(added.map(|sidebar| (id.clone(), sidebar)));
                }
                None => {}
            }
        }
        has_changed
    }

    fn shown(&self, listing: &Listing) -> Vec<Shown> {
        let shown = |(id, sidebar): (&String, &Sidebar)| {
            let window = listing.windows.get(id).filter(|window| window.is_current)?;
            let own =
                window.pane(&sidebar.pane).filter(|own| own.is_active || !window.is_zoomed)?;
            Some(Shown {
                pane: own.id.clone(),
                tty: own.tty.clone(),
                columns: own.size[0],
                rows: own.size[1],
                has_focus: own.is_active,
                layout_mark: sidebar.mends,
                beside: (self.server.pid, sidebar.neighbour(window)?.to_owned()),
            })
        };
        self.sidebars.iter().filter_map(shown).collect()
    }

    /// Gives the client that was used last of those that show the sidebar, as a caller.
    pub fn give_focus_back(&self, pane: &str) -> io::Result<Caller> {
        let (id, sidebar) = (self.sidebars.iter().find(|(_, sidebar)| sidebar.pane == pane))
            .ok_or(io::ErrorKind::NotFound)?;
        let listing = listing::read(&self.server, false)?;
        let neighbour = listing.windows.get(id).and_then(|it: &Window| sidebar.neighbour(it));
        let clients = self.server.run(&[
            &["select-pane", "-t", neighbour.ok_or(io::ErrorKind::NotFound)?],
            &["list-clients", "-F", "#{window_id} #{client_activity} #{client_name}"],
        ])?;
        let own = clients.lines().filter_map(|line| line.strip_prefix(&format!("{id} ")));
        let client = own.max().and_then(|line| line.split_once(' '));
        Ok(Caller {
            tmux_socket: Some(self.server.socket.to_string_lossy().into_owned()),
            tmux_client: client.map(|(_, name)| name.to_owned()),
            ..Caller::default()
        })
    }

    pub fn close_all(&mut self) -> io::Result<()> {
        hooks::remove(&self.server)?;
        let listing = listing::read(&self.server, false)?;
        for (id, sidebar) in &mut self.sidebars {
            if let Some(window) = listing.windows.get(id).filter(|window| sidebar.is_in(window)) {
                let _ = sidebar.close(&self.server, id, window);
            }
        }
        Ok(())
    }
}

impl Drop for Windows {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.pipe);
    }
}
