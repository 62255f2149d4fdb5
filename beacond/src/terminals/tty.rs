//! Writes straight to a client's terminal, which needs no passthrough from a multiplexer.

use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use beacon_system::text;

/// What a terminal that saves no titles is left with after a mark, where its own is not known.
pub const FALLBACK_TITLE: &str = beacon_system::places::NAMES[0];

pub fn new_mark() -> String {
    format!("beacon{:016x}", fastrand::u64(..))
}

/// Saves the title, where the terminal can, and sets it.
pub fn mark(tty: &str, mark: &str) -> io::Result<()> {
    write(tty, &format!("\x1b[22;2t\x1b]2;{}\x07", text::line(mark)))
}

pub fn retitle(tty: &str, title: &str) -> io::Result<()> {
    write(tty, &format!("\x1b]2;{}\x07", text::line(title)))
}

/// Brings the saved title back. A terminal that saves none is left with `title`.
pub fn unmark(tty: &str, title: &str) -> io::Result<()> {
    write(tty, &format!("\x1b]2;{}\x07\x1b[23;2t", text::line(title)))
}

/// When a program last read from it. Linux keeps this only to within 8 seconds.
pub fn last_input(tty: &str) -> Option<beacon_core::Moment> {
    Some(beacon_core::Moment(std::fs::metadata(tty).ok()?.atime() * 1000))
}

/// It never waits for a terminal that has stopped reading.
pub fn write(tty: &str, sequence: &str) -> io::Result<()> {
    let mut terminal = std::fs::File::options()
        .write(true)
        .custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK)
        .open(tty)?;
    if !terminal.is_terminal() {
        return Err(io::Error::other("it is no terminal"));
    }
    terminal.write_all(sequence.as_bytes())
}
