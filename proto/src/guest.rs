//! The folder through which an agent in a sandbox reports, and can do nothing else.
//!
//! Each event is a file, since a mount from another system may keep neither locks nor appends whole.
//! Whoever writes there is not trusted, so no link is followed and every size has a limit.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use beacon_privacy::Previews;
use prost::Message;
use rustix::fs::{AtFlags, Dir, Mode, OFlags};

use crate::v1::Event;

pub const VARIABLE: &str = "BEACON_GUEST";
const EXTENSION: &str = ".beacon-event";
const MAX_EVENT_BYTES: u64 = 64 << 10;
/// A hook writes no more than this, and the daemon looks at no more in one go.
const MAX_FILES: usize = 5000;

/// The folder that this process is to report through, if it is a guest.
pub fn folder() -> Option<PathBuf> {
    beacon_system::path_from_env(VARIABLE)
}

/// Leaves an event there, less its private text.
pub fn write(folder: &Path, event: Event) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.nth(MAX_FILES).is_some() {
        return Err(io::ErrorKind::StorageFull.into());
    }
    let nanos = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let draft = folder.join(format!("{nanos:020}-{}", std::process::id()));
    fs::write(&draft, Previews::Off.screen(event).encode_to_vec())?;
    fs::rename(&draft, draft.with_added_extension(&EXTENSION[1..]))
}

/// Takes the oldest events out of the folder. Each is `None` if its file held none.
pub fn take(folder: &Path, most: usize) -> io::Result<Vec<Option<Event>>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let folder = rustix::fs::open(folder, flags | OFlags::DIRECTORY, Mode::empty())?;
    let entries = Dir::read_from(&folder)?.take(MAX_FILES * 2).flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().to_owned()));
    names.retain(|name| name.to_bytes().ends_with(EXTENSION.as_bytes()));
    names.sort();
    let take_one = |name| {
        let file = rustix::fs::openat(&folder, name, flags, Mode::empty());
        // One that stayed would be taken again and again.
        rustix::fs::unlinkat(&folder, name, AtFlags::empty()).ok()?;
        Some(file.ok().and_then(|file| read(file.into())))
    };
    Ok(names.iter().filter_map(take_one).take(most).collect())
}

fn read(file: File) -> Option<Event> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_EVENT_BYTES)?;
    let mut bytes = Vec::new();
    file.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).ok()?;
    Event::decode(bytes.as_slice()).ok()
}
