//! The meter of an agent whose logs are lines of JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use beacon_core::{Moment, Quota};
use beacon_system::json::Lenient;

use super::folder::modified;
use super::tail::Tail;
use crate::seam::{Meter, Metered, ModelCall};

const FIRST_BYTES: u64 = 256 << 10;
const MOST_BYTES: u64 = 1 << 30;
const MAX_SUBAGENTS: usize = 4096;

pub type Count = Lenient<u64>;

pub fn sum<const N: usize>(counts: [&Count; N]) -> u64 {
    counts.into_iter().filter_map(|count| count.0).fold(0, u64::saturating_add)
}

/// What a line may tell.
pub enum Entry {
    Call(String, ModelCall),
    SubagentCall(String, ModelCall),
    ContextSize(u64),
    Quotas(Vec<Quota>),
    /// The id of one that keeps a log of its own.
    Subagent(String),
}

pub trait Format: Default + Send + 'static {
    /// A line that holds none of these is not parsed.
    const MARKERS: &'static [&'static str];

    fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>>;

    /// `named` are the subagents that lines have named since the last call.
    fn subagent_logs(_log: &Path, _key: &str, _named: &BTreeSet<String>) -> Vec<PathBuf> {
        Vec::new()
    }
}

pub struct LogMeter<F> {
    key: String,
    own: (Tail, F),
    subagents: BTreeMap<PathBuf, (Tail, F)>,
}

impl<F: Format> LogMeter<F> {
    pub fn boxed(log: &Path, key: &str) -> Box<dyn Meter> {
        Box::new(LogMeter::<F> {
            key: key.to_owned(),
            own: unread(log),
            subagents: BTreeMap::new(),
        })
    }
}

impl<F: Format> Meter for LogMeter<F> {
    fn read(&mut self, metered: &mut Metered) {
        let mut named = BTreeSet::new();
        read(&mut self.own, metered.since, |entry| match entry {
            Entry::Call(id, call) => metered.add(id, call, false),
            Entry::SubagentCall(id, call) => metered.add(id, call, true),
            Entry::ContextSize(size) => metered.context_size = Some(size),
            Entry::Quotas(quotas) => metered.quotas = quotas,
            Entry::Subagent(id) => drop(named.insert(id)),
        });
        self.subagents.retain(|path, _| modified(path) >= metered.since);
        // A subagent may name others.
        loop {
            let logs = F::subagent_logs(&self.own.0.path, &self.key, &std::mem::take(&mut named));
            for path in logs.into_iter().filter(|path| *path != self.own.0.path) {
                if self.subagents.len() < MAX_SUBAGENTS && modified(&path) >= metered.since {
                    self.subagents.entry(path).or_insert_with_key(|path| unread(path));
                }
            }
            for log in self.subagents.values_mut() {
                read(log, metered.since, |entry| match entry {
                    Entry::Call(id, call) | Entry::SubagentCall(id, call) => {
                        metered.add(id, call, true)
                    }
                    Entry::Subagent(id) => drop(named.insert(id)),
                    Entry::ContextSize(_) | Entry::Quotas(_) => {}
                });
            }
            if named.is_empty() {
                return;
            }
        }
    }
}

fn unread<F: Format>(path: &Path) -> (Tail, F) {
    (Tail::new(path.to_owned()), F::default())
}

/// The first read goes back from the end only as far as a call from before `since`.
fn read<F: Format>(log: &mut (Tail, F), since: Moment, mut each: impl FnMut(Entry)) {
    let mut reach = FIRST_BYTES;
    loop {
        let (tail, format) = &mut *log;
        let Some(opened) = tail.open() else { return };
        if opened.is_fresh {
            tail.skip_to(opened.length.saturating_sub(reach));
        }
        let mut is_whole = !opened.is_fresh || reach >= opened.length.min(MOST_BYTES);
        let is_marked = |line: &[u8]| {
            F::MARKERS.iter().any(|marker| memchr::memmem::find(line, marker.as_bytes()).is_some())
        };
        let mut entries = Vec::new();
        let read = tail.read(&opened, opened.length, |line| {
            entries
                .extend(is_marked(line).then(|| format.parse(line)).flatten().unwrap_or_default());
        });
        if read.is_err() {
            tail.retry();
        }
        is_whole |= entries.iter().any(|it| matches!(it, Entry::Call(_, call) if call.at < since));
        if is_whole {
            return entries.into_iter().for_each(&mut each);
        }
        *log = unread(&log.0.path);
        reach *= 4;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Plain;

    impl Format for Plain {
        const MARKERS: &'static [&'static str] = &["call"];

        fn parse(&mut self, line: &[u8]) -> Option<Vec<Entry>> {
            let at = str::from_utf8(line).ok()?.strip_prefix("call ")?;
            let call =
                ModelCall { at: Moment(at.parse().ok()?), input_tokens: 1, ..ModelCall::default() };
            Some(vec![Entry::Call(at.to_owned(), call)])
        }
    }

    #[test]
    fn each_call_since_then_counts_once_however_far_back_it_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let filler = "x".repeat(FIRST_BYTES as usize * 2);
        std::fs::write(&file, format!("call 1\ncall 5\n{filler}\ncall 6\ncall 6\n")).unwrap();
        let mut metered = Metered { since: Moment(5), ..Metered::default() };
        LogMeter::<Plain>::boxed(file.path(), "").read(&mut metered);
        assert_eq!(BTreeSet::from_iter(metered.calls.into_keys()), ["5".into(), "6".into()].into());
    }
}
