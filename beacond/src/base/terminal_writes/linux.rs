//! By inotify, since Linux dates a terminal's last write only to eight seconds.

use std::collections::HashMap;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::base::lock;

pub const FOLDER: &str = "/dev/pts";

pub struct TerminalWrites {
    events: AsyncFd<OwnedFd>,
    armed: Mutex<HashMap<i32, PathBuf>>,
}

impl TerminalWrites {
    pub fn new() -> io::Result<TerminalWrites> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        // SAFETY: the descriptor is owned, so it stays open and the same while it is registered.
        #[allow(unsafe_code)]
        let events = unsafe { AsyncFd::register_with_interest(events, Interest::READABLE) }?;
        Ok(TerminalWrites { events, armed: Mutex::default() })
    }

    pub fn arm(&self, path: &Path) -> io::Result<()> {
        let kind = if path == Path::new(FOLDER) { WatchFlags::CREATE } else { WatchFlags::MODIFY };
        let watch = inotify::add_watch(self.events.get_ref(), path, kind | WatchFlags::ONESHOT)?;
        lock(&self.armed).insert(watch, path.to_owned());
        Ok(())
    }

    pub async fn next(&self) -> io::Result<Vec<PathBuf>> {
        let read = |events: &OwnedFd| {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(events, &mut buffer);
            let mut watches = vec![reader.next()?.wd()];
            while !reader.is_buffer_empty() {
                watches.push(reader.next()?.wd());
            }
            Ok(watches)
        };
        let watches = self.events.async_io(Interest::READABLE, read).await?;
        let mut armed = lock(&self.armed);
        Ok(watches.iter().filter_map(|watch| armed.remove(watch)).collect())
    }
}
