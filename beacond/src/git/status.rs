//! What counts as uncommitted work in git's status.

use beacon_system::files::FINDER_FILE;

use super::command::split_names;

/// It does not look into submodules.
pub const OWN_FILES: [&str; 6] =
    ["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"];
/// A pathspec for all but Finder's files.
pub const BUT_FINDERS: &str = ":(exclude,glob)**/.DS_Store";

/// The lines that are more than the trace of a look in Finder.
pub fn work_lines(status: &[u8]) -> impl Iterator<Item = &[u8]> {
    split_names(status).filter(|line| {
        let untracked = line.strip_prefix(b"?? ");
        let name = untracked.and_then(|path| path.rsplit(|byte| *byte == b'/').next());
        name != Some(FINDER_FILE.as_bytes())
    })
}
