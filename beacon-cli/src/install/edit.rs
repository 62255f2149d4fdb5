//! One change to one text file.

use std::io;
use std::path::{Path, PathBuf};

use beacon_system::files::{self, Style};
use rustix::fs::Access;

use crate::error::{Error, Result};
use crate::folder;

pub struct Edit {
    pub path: PathBuf,
    /// `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// `before` has nothing of Beacon's in it, so an uninstall can bring it back.
    pub is_first: bool,
    pub backup: Option<PathBuf>,
}

impl Edit {
    /// A rename would replace even a file that is read-only, or an administrator's.
    pub fn check_writable(&self) -> Result {
        let hint = match self.after {
            Some(_) => "make it writable, or paste in what `beacon install --print` gives",
            None => "make it writable, and run this again",
        };
        folder::read(&self.path, writability)?.map_err(|error| {
            Error::new(format!("{} cannot be changed: {error}", self.path.display()), hint)
        })
    }

    pub fn write(&self) -> Result {
        if read(&self.path)? != self.before {
            return Err(Error::new(
                format!(
                    "{} changed while Beacon worked on it, and is left as it is",
                    self.path.display()
                ),
                "run this again",
            ));
        }
        let after = self.after.clone();
        folder::write(&self.path, |path| match after {
            Some(after) => files::replace(path, after.as_bytes()),
            None => files::remove_optional(&files::link_target(path)),
        })
    }

    pub fn diff(&self) -> String {
        let name = |text: &Option<String>| {
            text.as_ref().map_or("/dev/null".into(), |_| self.path.to_string_lossy())
        };
        let plain = |text: &Option<String>| Style::split(text.as_deref().unwrap_or_default()).1;
        let before = plain(&self.before);
        let after = plain(&self.after);
        similar::TextDiff::from_lines(&before, &after)
            .unified_diff()
            .header(&name(&self.before), &name(&self.after))
            .to_string()
    }
}

pub fn read(path: &Path) -> Result<Option<String>> {
    folder::read(path, files::read_optional)?.map_err(|error| Error::file(path, error))
}

/// Edits the text as if it had no byte order mark and plain line ends, and puts those back.
pub fn in_style(
    path: &Path,
    text: &str,
    edit: impl FnOnce(&str) -> std::result::Result<String, String>,
) -> Result<String> {
    let (style, plain) = Style::split(text);
    let unreadable = |reason| {
        Error::new(
            format!("{}: {reason}", path.display()),
            "that file is left as it is: correct it, and run this again",
        )
    };
    Ok(style.apply(&edit(&plain).map_err(unreadable)?))
}

fn writability(path: &Path) -> io::Result<()> {
    let target = files::link_target(path);
    if target.metadata().is_ok_and(|file| file.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = target.ancestors().skip(1).find(|folder| folder.exists());
    for path in Some(&*target).filter(|file| file.exists()).into_iter().chain(folder) {
        rustix::fs::access(path, Access::WRITE_OK)?;
    }
    Ok(())
}
