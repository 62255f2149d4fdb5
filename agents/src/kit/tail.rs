//! Reads a growing file a line at a time, in memory that does not depend on its size.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use beacon_system::touch::touch;

use super::folder;

pub const MAX_LINE_BYTES: u64 = 16 << 20;
const READ_BYTES: usize = 64 << 10;
const CHUNK: u64 = 256 << 10;

#[derive(Debug)]
pub struct Tail {
    pub path: PathBuf,
    inode: Option<u64>,
    /// Where the first line that has not been given out begins.
    offset: u64,
    /// The offset is in the middle of a line, whose rest is to be passed over.
    skipping: bool,
    /// The file's length at the last read, so that a partial line is not read over and over.
    seen: u64,
    pub overlong: u64,
}

/// A file that has something new.
pub struct Opened {
    file: File,
    path: PathBuf,
    pub length: u64,
    /// It is being read for the first time, or was replaced or cut short since the last.
    pub is_fresh: bool,
}

impl Tail {
    pub fn new(path: PathBuf) -> Tail {
        Tail { path, inode: None, offset: 0, skipping: false, seen: 0, overlong: 0 }
    }

    pub(crate) fn has_been_read(&self) -> bool {
        self.inode.is_some()
    }

    pub fn open(&mut self) -> Option<Opened> {
        // Opening anything but a plain file could block for ever.
        let now = folder::metadata(&self.path).ok().filter(|now| now.is_file())?;
        let is_fresh = self.inode != Some(now.ino()) || now.len() < self.seen;
        if !is_fresh && now.len() == self.seen {
            return None;
        }
        let file = touch(&self.path, || File::open(&self.path)).ok()?;
        if is_fresh {
            self.inode = Some(now.ino());
            self.offset = 0;
            self.skipping = false;
        }
        self.seen = now.len();
        Some(Opened { file, path: self.path.clone(), length: now.len(), is_fresh })
    }

    /// Makes the next [`Tail::open`] give the file again, after a read that failed.
    pub fn retry(&mut self) {
        self.seen = self.offset;
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Moves on to the first line that begins after `offset`.
    pub(crate) fn skip_to(&mut self, offset: u64) {
        if offset > self.offset {
            self.offset = offset;
            self.skipping = true;
        }
    }

    /// Gives each whole line that begins before `until`.
    pub fn read(
        &mut self,
        opened: &Opened,
        until: u64,
        mut each: impl FnMut(&[u8]),
    ) -> io::Result<()> {
        let mut reader =
            BufReader::with_capacity(READ_BYTES, Cursor { opened, offset: self.offset });
        let mut line = Vec::new();
        while self.offset < until {
            line.clear();
            let length =
                (&mut reader).take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line)? as u64;
            let whole = line.ends_with(b"\n");
            if !whole && length <= MAX_LINE_BYTES {
                break;
            }
            self.offset += length;
            let text = without_mark(&line).trim_ascii();
            match (std::mem::replace(&mut self.skipping, !whole), whole) {
                (false, true) if !text.is_empty() => each(text),
                (false, false) => self.overlong += 1,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Parses each line of a whole log that holds one of the markers.
pub fn scan<T: serde::de::DeserializeOwned>(log: &Path, markers: &[&str], mut each: impl FnMut(T)) {
    let mut tail = Tail::new(log.to_owned());
    let Some(opened) = tail.open() else { return };
    let finders = Vec::from_iter(markers.iter().map(memchr::memmem::Finder::new));
    let _ = tail.read(&opened, opened.length, |line| {
        if finders.iter().any(|finder| finder.find(line).is_some()) {
            serde_json::from_slice(line).into_iter().for_each(&mut each);
        }
    });
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

struct Cursor<'a> {
    opened: &'a Opened,
    offset: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.opened.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

impl Opened {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        touch(&self.path, || self.file.read_at(buffer, offset))
    }

    /// Gives the whole file, many whole lines at a time, until `each` returns false.
    pub fn blocks(&self, mut each: impl FnMut(&[u8]) -> bool) {
        let mut buffer = vec![0; CHUNK.min(self.length + 1) as usize];
        let (mut offset, mut filled) = (0, 0);
        while let Ok(length @ 1..) = self.read_at(&mut buffer[filled..], offset) {
            offset += length as u64;
            let end = memchr::memrchr(b'\n', &buffer[filled..filled + length])
                .map_or(0, |at| filled + at + 1);
            filled += length;
            if !each(without_mark(&buffer[..end])) {
                return;
            }
            buffer.copy_within(end..filled, 0);
            filled -= end;
            if filled as u64 >= MAX_LINE_BYTES {
                filled = 0;
            } else if filled == buffer.len() {
                buffer.resize(filled + CHUNK as usize, 0);
            }
        }
        each(without_mark(&buffer[..filled]));
    }

    /// The position of the last `marker` in the final `reach` bytes.
    pub(crate) fn find_last(&self, marker: &str, reach: u64) -> Option<u64> {
        let mut buffer = vec![0; CHUNK as usize + marker.len()];
        let mut start = self.length;
        while start > self.length.saturating_sub(reach) {
            start = start.saturating_sub(CHUNK);
            let length = self.read_at(&mut buffer, start).ok()?;
            if let Some(found) = memchr::memmem::rfind(&buffer[..length], marker.as_bytes()) {
                return Some(start + found as u64);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn lines(tail: &mut Tail) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(opened) = tail.open() {
            tail.read(&opened, opened.length, |line| {
                lines.push(String::from_utf8_lossy(line).into_owned())
            })
            .unwrap();
        }
        lines
    }

    #[test]
    fn partial_lines_truncation_and_replacement_lose_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        let mut tail = Tail::new(path.clone());
        assert!(lines(&mut tail).is_empty());
        let mut file = File::create(&path).unwrap();
        file.write_all("\u{feff}one\r\n\ntw".as_bytes()).unwrap();
        assert_eq!(lines(&mut tail), ["one"]);
        file.write_all(b"o\n").unwrap();
        assert_eq!(lines(&mut tail), ["two"]);
        std::fs::write(&path, "cut\n").unwrap();
        assert_eq!(lines(&mut tail), ["cut"]);
        std::fs::write(dir.path().join("new"), "another file\n").unwrap();
        std::fs::rename(dir.path().join("new"), &path).unwrap();
        assert_eq!(lines(&mut tail), ["another file"]);
    }

    #[test]
    fn an_overlong_line_is_skipped_and_reading_goes_on() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("a\n{}\nb\n", "x".repeat(MAX_LINE_BYTES as usize + 10)))
            .unwrap();
        let mut tail = Tail::new(file.path().to_owned());
        assert_eq!(lines(&mut tail), ["a", "b"]);
        assert_eq!(tail.overlong, 1);
    }
}
