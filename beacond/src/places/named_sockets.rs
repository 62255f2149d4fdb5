//! The sockets that hooks and commands have named, which are remembered across a restart.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_system::files;

use crate::base::{blocking, lock};

const MAX_SOCKETS: usize = 32;
/// Far more than any system allows for a socket.
const MAX_PATH_BYTES: usize = 1024;

pub struct NamedSockets {
    file: PathBuf,
    /// Each with the pid that was given for its server. The one named last is last.
    named: Mutex<Vec<(PathBuf, Option<u32>)>>,
    /// What the file holds, in order. The lock makes writes queue up.
    saved: tokio::sync::Mutex<Vec<PathBuf>>,
}

impl NamedSockets {
    /// A file that cannot be read counts as empty, since the next hook or command names them again.
    pub fn load(file: PathBuf) -> NamedSockets {
        let text = std::fs::read(&file).unwrap_or_default();
        let mut saved: Vec<PathBuf> = serde_json::from_slice(&text).unwrap_or_default();
        saved.truncate(MAX_SOCKETS);
        let named = saved.iter().map(|socket| (socket.clone(), None)).collect();
        NamedSockets { file, named: Mutex::new(named), saved: saved.into() }
    }

    /// Gives whether this is news.
    pub fn add(&self, socket: &Path, server_pid: Option<u32>) -> bool {
        if !socket.is_absolute() || socket.as_os_str().len() > MAX_PATH_BYTES {
            return false;
        }
        let mut named = lock(&self.named);
        let last = named.extract_if(.., |(other, _)| other == socket).next().map(|(_, pid)| pid);
        let server_pid = server_pid.or(last.flatten());
        if named.len() == MAX_SOCKETS {
            named.remove(0);
        }
        named.push((socket.to_owned(), server_pid));
        last != Some(server_pid)
    }

    pub fn server_pid(&self, socket: &Path) -> Option<u32> {
        lock(&self.named).iter().find(|(other, _)| other == socket)?.1
    }

    /// Those that are not among the `usual` ones. It stores them, if they have changed.
    pub async fn besides(&self, usual: &[PathBuf]) -> Vec<PathBuf> {
        let mut sockets =
            Vec::from_iter(lock(&self.named).iter().map(|(socket, _)| socket.clone()));
        sockets.retain(|socket| !usual.contains(socket));
        sockets.sort();
        if let Ok(mut saved) = self.saved.try_lock()
            && *saved != sockets
            && let Ok(text) = serde_json::to_vec(&sockets)
        {
            saved.clone_from(&sockets);
            let write = blocking::look(&self.file, move |file| files::replace(file, &text));
            if let Err(error) = write.await {
                tracing::warn!(%error, "cannot store the list of sockets");
            }
        }
        sockets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_socket_that_has_gone_unnamed_for_longest_makes_room() {
        let sockets = NamedSockets::load(PathBuf::new());
        let path = |number: u32| PathBuf::from(format!("/run/{number}"));
        for number in 0..MAX_SOCKETS as u32 {
            assert!(sockets.add(&path(number), Some(number)));
        }
        assert!(!sockets.add(&path(0), None));
        assert!(sockets.add(&path(99), Some(99)));
        let pids = [0, 1, 99].map(|number| sockets.server_pid(&path(number)));
        assert_eq!(pids, [Some(0), None, Some(99)]);
    }
}
