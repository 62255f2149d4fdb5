//! Reading and replacing files that belong to the user.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// As many links as the kernel follows.
const MAX_LINKS: usize = 40;

/// Finder leaves one in any folder that it has shown.
pub const FINDER_FILE: &str = ".DS_Store";

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

/// That of this process. It can be read only by setting it, so it is the strictest for a moment.
pub fn umask() -> u32 {
    let own = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    rustix::process::umask(own);
    #[allow(clippy::useless_conversion, reason = "it is narrower on macOS")]
    own.as_raw_mode().into()
}

/// Whether this folder's disk has next to no room, or can hold no more files.
pub fn is_disk_full(dir: &Path) -> bool {
    lacks_room(dir, 256 << 10)
}

/// Whether this folder's disk cannot take this many more bytes, or any more files.
pub fn lacks_room(dir: &Path, bytes: u64) -> bool {
    let nearest = dir.ancestors().find_map(|dir| rustix::fs::statvfs(dir).ok());
    nearest.is_some_and(|disk| {
        // A disk that does not count its files gives a total of 0 or, for FAT on macOS, 1.
        let has_no_file_left = disk.f_files > 1 && disk.f_favail == 0;
        has_no_file_left || disk.f_bavail.saturating_mul(disk.f_frsize) < bytes
    })
}

/// An agent may spell its folder's accents otherwise than the disk does.
pub fn lies_in(folder: &Path, top: &Path) -> bool {
    let composed = |path: &Path| PathBuf::from(crate::text::composed(&path.to_string_lossy()));
    match folder.as_os_str().is_ascii() {
        true => folder.starts_with(top),
        false => composed(folder).starts_with(composed(top)),
    }
}

/// Removes a folder that holds nothing but Finder's file and those that are named.
pub fn remove_if_empty(folder: &Path, litter: &[&str]) -> io::Result<()> {
    let litter = [litter, &[FINDER_FILE]].concat();
    if folder.read_dir()?.flatten().all(|entry| litter.iter().any(|it| entry.file_name() == *it)) {
        litter.iter().try_for_each(|name| remove_optional(&folder.join(name)))?;
    }
    fs::remove_dir(folder)
}

/// The file's text, or `None` if there is no such file. A link into a missing folder is an error.
pub fn read_optional(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => check_folder(path).map(|()| None),
        other => other.map(Some),
    }
}

/// Fails if the path, or a folder above it, is a link that leads nowhere.
pub fn check_links(path: &Path) -> io::Result<()> {
    match path.ancestors().find(|part| part.is_symlink() && !part.exists()) {
        Some(link) => Err(io::Error::other(format!(
            "{} is a link to {}, which is missing",
            link.display(),
            link_target(link).display()
        ))),
        None => Ok(()),
    }
}

/// A folder that a link leads into is the user's to bring back, such as dotfiles that have moved.
fn check_folder(path: &Path) -> io::Result<()> {
    let has_folder = link_target(path).parent().is_some_and(Path::exists);
    if has_folder { Ok(()) } else { check_links(path) }
}

pub fn remove_optional(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// Where a path leads, even if the last link points at nothing yet.
pub fn link_target(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

/// Replaces a file in one step, and keeps its mode and any link to it. A new file is private.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    check_folder(path)?;
    link_target(path).parent().map(create_private_dir).transpose()?;
    let draft = Draft::of(path)?;
    draft.file().write_all(contents)?;
    draft.publish()
}

/// A file's next contents, written beside it. If it is dropped, the file stays as it was.
pub struct Draft {
    file: tempfile::NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn of(path: &Path) -> io::Result<Draft> {
        let target = std::path::absolute(link_target(path))?;
        let file = tempfile::Builder::new()
            .prefix(".beacon-")
            .tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(Draft { file, target })
    }

    pub fn file(&self) -> &fs::File {
        self.file.as_file()
    }

    pub fn publish(self) -> io::Result<()> {
        if let Ok(old) = fs::metadata(&self.target) {
            self.file().set_permissions(old.permissions())?;
        }
        self.file().sync_all()?;
        self.file.persist(&self.target)?;
        Ok(())
    }
}

/// How an editor saved a file, so that an edit can save it the same way.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    bom: bool,
    crlf: bool,
}

impl Style {
    /// The style, and the text with no byte order mark and plain line ends.
    pub fn split(text: &str) -> (Style, String) {
        let plain = text.strip_prefix('\u{feff}');
        let crlf =
            text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
        let style = Style { bom: plain.is_some(), crlf };
        let plain = plain.unwrap_or(text);
        (style, if crlf { plain.replace("\r\n", "\n") } else { plain.to_owned() })
    }

    pub fn apply(self, text: &str) -> String {
        let bom = if self.bom { "\u{feff}" } else { "" };
        format!("{bom}{}", if self.crlf { text.replace('\n', "\r\n") } else { text.to_owned() })
    }
}

/// Whether a write to a file that stays open gives no event, as on macOS. The variable lets tests
/// on Linux have that too.
pub fn writes_are_told_at_close() -> bool {
    static IS_SO: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        cfg!(target_os = "macos") || std::env::var_os("BEACON_TEST_CLOSE_EVENTS").is_some()
    });
    *IS_SO
}
