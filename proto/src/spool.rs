//! Events that a hook could not deliver, kept for the daemon.
//!
//! Hooks append lines and take no lock, so a frozen daemon cannot hold one up. The daemon
//! renames a file before it reads it, and a hook that finds its file renamed writes again.
//! Event ids make that repeat harmless.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD as BASE64;
use beacon_privacy::{Previews, Screened};
use beacon_system::files;
use prost::Message;

use crate::v1::fact::Kind;
use crate::v1::{Event, Signal};

/// Tool activity has a file of its own, so that it can never crowd out a prompt or an outcome.
const ACTIVITY: (&str, u64) = ("activity", 16 << 20);
const EVENTS: (&str, u64) = ("events", 47 << 20);
/// One byte for each event that did not fit.
const DROPPED: (&str, u64) = ("dropped", 1 << 20);

/// The files that hooks write, for the daemon to watch.
pub fn files(dir: &Path) -> [PathBuf; 3] {
    [EVENTS, ACTIVITY, DROPPED].map(|(name, _)| dir.join(name))
}

/// Keeps an event, less its private text: a hook does not read the settings.
pub fn write(dir: &Path, event: Event) -> io::Result<()> {
    write_screened(dir, &Previews::Off.screen(event))
}

/// Whether it only shows that the agent is at work, and so begins or ends no turn.
pub fn is_activity(event: &Event) -> bool {
    event.facts.iter().filter_map(|fact| fact.kind.as_ref()).all(|kind| {
        matches!(kind, Kind::CallStarted(_) | Kind::CallFinished(_))
            || *kind == Kind::Signal(Signal::StepFinished.into())
    })
}

/// Returns once the events that begin and end turns would outlast a power cut.
pub fn flush(dir: &Path) -> io::Result<()> {
    fs::File::open(dir.join(EVENTS.0))?.sync_data()?;
    fs::File::open(dir)?.sync_all()
}

fn write_screened(dir: &Path, event: &Screened<Event>) -> io::Result<()> {
    files::create_private_dir(dir)?;
    // The first line end and the full stop fence off a line that a full disk cut short.
    let line = format!("\n{}.\n", BASE64.encode(event.encode_to_vec()));
    if !append(dir, if is_activity(event) { ACTIVITY } else { EVENTS }, line.as_bytes())? {
        append(dir, DROPPED, b".")?;
    }
    Ok(())
}

/// Returns false if the file is full.
fn append(dir: &Path, (name, limit): (&str, u64), bytes: &[u8]) -> io::Result<bool> {
    let path = dir.join(name);
    loop {
        let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?;
        let opened = file.metadata()?;
        if opened.len() + bytes.len() as u64 > limit {
            return Ok(false);
        }
        file.write_all(bytes)?;
        if fs::metadata(&path).is_ok_and(|now| now.ino() == opened.ino()) {
            return Ok(true);
        }
    }
}

/// What was in the spool. Its files stay until [`Taken::discard`], so a crash loses nothing.
#[derive(Debug, Default)]
pub struct Taken {
    /// Oldest first.
    pub events: Vec<Event>,
    pub damaged: u64,
    pub dropped: u64,
    files: Vec<PathBuf>,
}

impl Taken {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn discard(self) -> io::Result<()> {
        self.files.iter().try_for_each(|file| files::remove_optional(file))
    }
}

pub fn take(dir: &Path) -> io::Result<Taken> {
    let mut taken = Taken::default();
    for (name, _) in [EVENTS, ACTIVITY, DROPPED] {
        let path = dir.join(format!("{name}.taken"));
        if !path.exists() && fs::rename(dir.join(name), &path).is_err() {
            continue;
        }
        let bytes = fs::read(&path)?;
        taken.files.push(path);
        if name == DROPPED.0 {
            taken.dropped = bytes.len() as u64;
            continue;
        }
        for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            let bytes = line.strip_suffix(b".").and_then(|line| BASE64.decode(line).ok());
            match bytes.and_then(|bytes| Event::decode(bytes.as_slice()).ok()) {
                Some(event) => taken.events.push(event),
                None => taken.damaged += 1,
            }
        }
    }
    taken.events.sort_by_key(|event| event.time.map(|time| (time.seconds, time.nanos)));
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1::{Call, Fact, Prompt};

    fn event(id: &str, at: i64, kind: Kind) -> Event {
        let facts = vec![Fact { kind: Some(kind) }];
        Event {
            id: id.to_owned(),
            time: Some(crate::time::timestamp(at)),
            facts,
            ..Event::default()
        }
    }

    fn prompt(id: &str, at: i64) -> Event {
        event(id, at, Kind::Prompt(Prompt { text: Some("secret".to_owned()), ..Prompt::default() }))
    }

    fn ids(taken: &Taken) -> Vec<&str> {
        taken.events.iter().map(|event| event.id.as_str()).collect()
    }

    #[test]
    fn events_come_back_in_time_order_without_their_text() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), prompt("late", 30)).unwrap();
        write(dir.path(), event("tool", 20, Kind::CallStarted(Call::default()))).unwrap();
        write(dir.path(), prompt("early", 10)).unwrap();
        let taken = take(dir.path()).unwrap();
        assert_eq!(ids(&taken), ["early", "tool", "late"]);
        assert!(!format!("{taken:?}").contains("secret"));
    }

    #[test]
    fn events_stay_until_they_are_discarded() {
        let dir = tempfile::tempdir().unwrap();
        write(dir.path(), prompt("first", 1)).unwrap();
        drop(take(dir.path()).unwrap());
        write(dir.path(), prompt("second", 2)).unwrap();
        let again = take(dir.path()).unwrap();
        assert_eq!(ids(&again), ["first"]);
        again.discard().unwrap();
        assert_eq!(ids(&take(dir.path()).unwrap()), ["second"]);
    }

    #[test]
    fn a_torn_line_costs_only_itself() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("events"), "\nCgVmaXJz").unwrap();
        write(dir.path(), prompt("whole", 1)).unwrap();
        let taken = take(dir.path()).unwrap();
        assert_eq!((ids(&taken), taken.damaged), (vec!["whole"], 1));
    }

    #[test]
    fn full_tool_activity_leaves_room_for_prompts() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("activity"), vec![b'\n'; ACTIVITY.1 as usize]).unwrap();
        write(dir.path(), event("tool", 1, Kind::CallStarted(Call::default()))).unwrap();
        write(dir.path(), prompt("prompt", 2)).unwrap();
        let taken = take(dir.path()).unwrap();
        assert_eq!((ids(&taken), taken.dropped), (vec!["prompt"], 1));
    }
}
