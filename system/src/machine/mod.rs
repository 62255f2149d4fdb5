//! Tells apart the machines and containers that share one home, so that each has its own files.
//!
//! The first to use a state folder leaves its name there, and the others go to a folder inside.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{digest, files};

pub use platform::pid_namespace;

const OWNER_FILE: &str = "machine";
const GUEST_FOLDERS: &str = "machines";
/// A guest's socket must still fit in `sun_path`.
const GUEST_NAME_LENGTH: usize = 10;

#[derive(Debug, PartialEq)]
struct Machine {
    id: String,
    host: String,
    pid_namespace: String,
}

impl Machine {
    fn this() -> Machine {
        Machine {
            id: digest::of(&[&platform::id()]),
            host: platform::host(),
            pid_namespace: platform::pid_namespace(),
        }
    }

    fn owner_of(state: &Path) -> Option<Machine> {
        let text = fs::read_to_string(owner_file(state)).ok()?;
        let mut lines = text.lines().map(str::to_owned);
        Some(Machine { id: lines.next()?, host: lines.next()?, pid_namespace: lines.next()? })
    }

    /// One machine can be renamed or given a new id, and an agent's sandbox has pids of its own.
    /// So no one sign is enough.
    fn is_other_than(&self, owner: &Machine, is_on_network: impl FnOnce() -> bool) -> bool {
        match (self.id == owner.id, self.host == owner.host) {
            (true, true) => false,
            (false, false) => true,
            _ => self.pid_namespace != owner.pid_namespace || is_on_network(),
        }
    }
}

/// Where this machine's files go, inside the usual folders. `None` if it owns those.
pub(crate) fn guest_folder(state: &Path) -> Option<PathBuf> {
    let owner = Machine::owner_of(state)?;
    let this = Machine::this();
    let is_taken = |owner: Machine| this.is_other_than(&owner, || platform::is_on_network(state));
    if !is_taken(owner) {
        return None;
    }
    let named = |parts| Path::new(GUEST_FOLDERS).join(&digest::of(parts)[..GUEST_NAME_LENGTH]);
    // The id outlasts a new host name, but machines made from one image have the same id.
    let names = [&*this.id, &*this.host];
    let by_id = named(&names[..1]);
    let by_id_and_host = named(&names);
    let id_is_shared = state.join(&by_id_and_host).exists()
        || Machine::owner_of(&state.join(&by_id)).is_some_and(is_taken);
    Some(if id_is_shared { by_id_and_host } else { by_id })
}

/// Names this machine as the owner of the state folder that [`crate::Paths`] gave it.
pub fn claim(state: &Path) -> io::Result<()> {
    let this = Machine::this();
    if Machine::owner_of(state).as_ref() == Some(&this) {
        return Ok(());
    }
    files::create_private_dir(state)?;
    let Machine { id, host, pid_namespace } = this;
    // A hook may not wait for the disk, and a record that a power cut empties is written again.
    let mut draft = tempfile::Builder::new().prefix(".beacon-").tempfile_in(state)?;
    io::Write::write_all(&mut draft, format!("{id}\n{host}\n{pid_namespace}\n").as_bytes())?;
    draft.persist(owner_file(state))?;
    Ok(())
}

pub fn owner_file(state: &Path) -> PathBuf {
    state.join(OWNER_FILE)
}

/// The usual state folder, if `state` is a guest's folder inside it.
pub fn shared_folder(state: &Path) -> Option<&Path> {
    let shared = state.parent().filter(|guests| guests.ends_with(GUEST_FOLDERS))?.parent()?;
    owner_file(shared).exists().then_some(shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_takes_two_signs_to_be_another_machine() {
        let machine = |[id, host, pid_namespace]: [&str; 3]| Machine {
            id: id.to_owned(),
            host: host.to_owned(),
            pid_namespace: pid_namespace.to_owned(),
        };
        let owner = machine(["id", "desk", "1"]);
        for (case, signs, on_network, is_other) in [
            ("renamed", ["id", "study", "1"], false, false),
            ("reinstalled", ["new", "desk", "1"], false, false),
            ("a sandbox", ["id", "desk", "2"], true, false),
            ("another machine", ["new", "rack", "1"], false, true),
            ("a clone on NFS", ["id", "rack", "1"], true, true),
            ("a namesake on NFS", ["new", "desk", "1"], true, true),
            ("a container with the host's id", ["id", "box", "2"], false, true),
            ("a container with the host's name", ["new", "desk", "2"], false, true),
        ] {
            assert_eq!(machine(signs).is_other_than(&owner, || on_network), is_other, "{case}");
        }
    }
}
