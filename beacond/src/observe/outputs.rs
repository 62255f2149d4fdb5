//! Which panes have had output since they were last looked at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use beacon_core::{Pane, Server};
use tokio::sync::watch;

use crate::base::lock;
use crate::base::terminal_writes::{FOLDER, TerminalWrites};
use crate::places::PaneRow;

pub struct Outputs {
    /// Without it, every pane counts as having had output.
    writes: Option<TerminalWrites>,
    panes: Mutex<BTreeMap<Pane, Output>>,
    has_new_terminal: AtomicBool,
    stirred: watch::Sender<()>,
}

struct Output {
    terminal: PathBuf,
    /// Its window's last output, as last listed. That covers a write which goes round the device.
    listed_second: i64,
    is_new: bool,
}

impl Outputs {
    pub fn new() -> Outputs {
        let writes = TerminalWrites::new();
        Outputs {
            writes: writes
                .inspect_err(|error| tracing::warn!(%error, "cannot watch terminals"))
                .ok(),
            panes: Mutex::default(),
            has_new_terminal: AtomicBool::new(true),
            stirred: watch::Sender::default(),
        }
    }

    /// It changes whenever a pane begins to have output, or a terminal opens.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.stirred.subscribe()
    }

    pub async fn follow(self: Arc<Self>) {
        while let Some(writes) = &self.writes
            && let Ok(written) = writes.next().await
        {
            for output in lock(&self.panes).values_mut() {
                output.is_new |= written.contains(&output.terminal);
            }
            let has_opened = written.iter().any(|path| path == Path::new(FOLDER));
            self.has_new_terminal.fetch_or(has_opened, Ordering::Relaxed);
            self.stirred.send_if_modified(|()| !written.is_empty());
        }
        std::future::pending().await
    }

    pub(super) fn listed(&self, server: &Server, rows: &[PaneRow]) {
        let mut panes = lock(&self.panes);
        let mut known = BTreeMap::from_iter(panes.extract_if(.., |pane, _| pane.server == *server));
        let mut has_news = false;
        for row in rows {
            let pane = Pane { server: server.clone(), id: row.id };
            let is_quiet = |it: &Output| !it.is_new && it.listed_second == row.output_second;
            let is_new = !known.remove(&pane).is_some_and(|known| is_quiet(&known));
            let output = Output {
                terminal: row.tty.clone().into(),
                listed_second: row.output_second,
                is_new,
            };
            has_news |= panes.entry(pane).or_insert(output).is_new;
        }
        self.stirred.send_if_modified(|()| has_news);
    }

    pub(super) fn forget_all_but(&self, is_kept: impl Fn(&Server) -> bool) {
        lock(&self.panes).retain(|pane, _| is_kept(&pane.server));
    }

    pub(super) fn has_new(&self, pane: &Pane) -> bool {
        lock(&self.panes).get(pane).is_some_and(|output| output.is_new)
    }

    /// Call it just before a look at the pane. Gives whether there was any.
    pub(super) fn take(&self, pane: &Pane) -> bool {
        let mut panes = lock(&self.panes);
        let Some(output) = panes.get_mut(pane).filter(|output| output.is_new) else { return false };
        output.is_new = !self.arm(&output.terminal);
        true
    }

    /// A look at the pane has failed.
    pub(super) fn put_back(&self, pane: &Pane) {
        lock(&self.panes).entry(pane.clone()).and_modify(|output| output.is_new = true);
    }

    /// Whether any program has opened a terminal since the last call.
    pub(super) fn take_new_terminal(&self) -> bool {
        self.has_new_terminal.swap(false, Ordering::Relaxed) && self.arm(FOLDER.as_ref())
    }

    fn arm(&self, path: &Path) -> bool {
        self.writes.as_ref().is_some_and(|writes| writes.arm(path).is_ok())
    }
}
