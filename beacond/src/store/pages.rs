//! Reads a damaged file page by page, since SQLite reaches no row below a bad page.
//!
//! The format is that of <https://www.sqlite.org/fileformat.html>.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const USUAL_PAGE_BYTES: u64 = 4096;
const WAL_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
/// The kinds of page. A table `WITHOUT ROWID` is kept as an index is.
const INDEX_BRANCH: u8 = 2;
const TABLE_BRANCH: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;
/// The types of the first columns of `turns`: text or integer, in lower case if it may be null.
const TURN_SHAPE: &str = "TTTTTTTITitItIII";
const REQUEST_COLUMNS: usize = 12;
/// `sessions` has this many before its private ones.
const PUBLIC_SESSION_COLUMNS: usize = 23;

/// A database or its write-ahead log.
pub struct PageFile {
    file: File,
    page_bytes: u64,
    /// Where each page begins, with the newest first.
    offsets: Vec<u64>,
}

impl PageFile {
    pub fn database(path: &Path) -> io::Result<PageFile> {
        let file = File::options().read(true).write(true).open(path)?;
        let page_bytes = page_bytes(&file, 16, 2);
        let length = file.metadata()?.len();
        // The first page holds only the schema.
        let offsets = (page_bytes..length).step_by(page_bytes as usize).collect();
        Ok(PageFile { file, page_bytes, offsets })
    }

    pub fn wal(path: &Path) -> io::Result<PageFile> {
        let file = File::options().read(true).write(true).open(path)?;
        let page_bytes = page_bytes(&file, 8, 4);
        let all = WAL_HEADER_BYTES + FRAME_HEADER_BYTES..file.metadata()?.len();
        let mut offsets = Vec::from_iter(all.step_by((page_bytes + FRAME_HEADER_BYTES) as usize));
        offsets.reverse();
        Ok(PageFile { file, page_bytes, offsets })
    }

    /// Leaves out a log's pages from before it last started over, which have another salt.
    pub fn without_stale_frames(mut self) -> PageFile {
        let salt = read(&self.file, 16, 8);
        self.offsets.retain(|offset| read(&self.file, offset - 16, 8) == salt);
        self
    }

    /// Each page's turns, as lists of SQL literals.
    pub fn turns(&self) -> impl Iterator<Item = Vec<Vec<String>>> {
        self.pages().map(|(_, page)| {
            let records = records(&page).unwrap_or_default().into_iter().flatten();
            records.filter(Record::is_turn).filter_map(|record| record.literals()).collect()
        })
    }

    /// Whether any page is one of SQLite's.
    pub fn has_records(&self) -> bool {
        self.pages().any(|(_, page)| records(&page).is_some())
    }

    /// Blanks each page that holds private text, or is too damaged to tell. It needs no free space.
    pub fn erase_private_text(&self) -> io::Result<()> {
        for (offset, page) in self.pages().filter(|(_, page)| may_be_private(page)) {
            self.file.write_all_at(&vec![0; page.len()], offset)?;
        }
        Ok(())
    }

    fn pages(&self) -> impl Iterator<Item = (u64, Vec<u8>)> {
        self.offsets.iter().map(|&offset| (offset, read(&self.file, offset, self.page_bytes)))
    }
}

/// What the disk cannot give is left out.
fn read(file: &File, offset: u64, length: u64) -> Vec<u8> {
    let mut bytes = vec![0; length as usize];
    let given = file.read_at(&mut bytes, offset).unwrap_or(0);
    bytes.truncate(given);
    bytes
}

fn page_bytes(file: &File, offset: u64, length: u64) -> u64 {
    let stated = unsigned(&read(file, offset, length));
    let is_possible = stated.is_power_of_two() && (512..=65_536).contains(&stated);
    if is_possible { stated } else { USUAL_PAGE_BYTES }
}

fn may_be_private(page: &[u8]) -> bool {
    let Some(records) = records(page) else { return page.iter().any(|byte| *byte != 0) };
    let is_of_turns = records.iter().flatten().any(Record::is_turn);
    !is_of_turns && records.iter().any(|record| record.as_ref().is_none_or(Record::is_private))
}

/// `None` for a page that is no part of a tree, and for each record that cannot be read.
fn records(page: &[u8]) -> Option<Vec<Option<Record<'_>>>> {
    let (header_bytes, child_bytes) = match *page.first()? {
        INDEX_LEAF => (8, 0),
        INDEX_BRANCH => (12, 4),
        // No table with row ids holds turns or private text.
        TABLE_LEAF | TABLE_BRANCH => return Some(Vec::new()),
        _ => return None,
    };
    let count = unsigned(page.get(3..5)?) as usize;
    let pointers = page.get(header_bytes..header_bytes + 2 * count)?;
    let cell = |pointer| page.get(unsigned(pointer) as usize + child_bytes..);
    Some(pointers.chunks(2).map(|pointer| Record::of(cell(pointer)?, page.len())).collect())
}

struct Record<'a> {
    /// SQLite's serial type of each column.
    types: Vec<u64>,
    /// `None` if they go on in another page.
    values: Option<&'a [u8]>,
}

impl<'a> Record<'a> {
    fn of(mut cell: &'a [u8], page_bytes: usize) -> Option<Record<'a>> {
        let length = varint(&mut cell)? as usize;
        let header_bytes = varint(&mut &*cell)? as usize;
        let mut header = cell.get(..header_bytes)?;
        varint(&mut header)?;
        let types = std::iter::from_fn(|| varint(&mut header)).collect();
        let most_in_page = (page_bytes.saturating_sub(12) * 64 / 255).saturating_sub(23);
        let values = cell.get(header_bytes..length).filter(|_| length <= most_in_page);
        Some(Record { types, values })
    }

    fn is_turn(&self) -> bool {
        let fits = |(serial, wanted): (&u64, char)| match serial {
            0 => wanted.is_lowercase(),
            1..=6 | 8 | 9 => wanted.eq_ignore_ascii_case(&'i'),
            13.. if serial % 2 == 1 => wanted.eq_ignore_ascii_case(&'t'),
            _ => false,
        };
        self.types.len() >= TURN_SHAPE.len() && self.types.iter().zip(TURN_SHAPE.chars()).all(fits)
    }

    fn is_private(&self) -> bool {
        let public = match self.types.len() {
            ..REQUEST_COLUMNS => return false,
            REQUEST_COLUMNS..PUBLIC_SESSION_COLUMNS => REQUEST_COLUMNS - 1,
            _ => PUBLIC_SESSION_COLUMNS,
        };
        self.types[public..].iter().any(|serial| *serial != 0)
    }

    fn literals(&self) -> Option<Vec<String>> {
        let mut values = self.values?;
        let literal = |serial: &u64| match *serial {
            0 => Some("NULL".to_owned()),
            8 | 9 => Some((serial - 8).to_string()),
            1..=6 => {
                let length = [1, 2, 3, 4, 6, 8][*serial as usize - 1];
                Some(signed(values.split_off(..length)?).to_string())
            }
            13.. if serial % 2 == 1 => {
                let text = str::from_utf8(values.split_off(..(*serial as usize - 13) / 2)?).ok()?;
                (!text.contains('\0')).then(|| format!("'{}'", text.replace('\'', "''")))
            }
            _ => None,
        };
        let literals = self.types.iter().map(literal).collect::<Option<_>>()?;
        values.is_empty().then_some(literals)
    }
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn signed(bytes: &[u8]) -> i64 {
    let unused_bits = 64 - 8 * bytes.len();
    ((unsigned(bytes) << unused_bits) as i64) >> unused_bits
}

/// No length in a sound record needs more than four bytes.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(4).position(|byte| *byte < 0x80)?;
    let digits = bytes.split_off(..=last)?;
    Some(digits.iter().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_gives_no_turn_and_counts_as_private() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut page = vec![0; 4096];
            random.fill(&mut page);
            page[0] = INDEX_LEAF;
            page[3..5].copy_from_slice(&[0, 200]);
            let all = records(&page).unwrap();
            assert!(!all.iter().flatten().any(|one| one.literals().is_some() && one.is_turn()));
            assert!(may_be_private(&page));
        }
    }
}
