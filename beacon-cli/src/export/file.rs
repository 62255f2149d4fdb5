//! The file that an export replaces. Each touch of it has a deadline.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use beacon_system::files::Draft;

use crate::error::Result;
use crate::folder;

/// Each write takes a thread, so they are few and large.
const CHUNK_BYTES: usize = 256 << 10;

pub struct OutputFile {
    path: PathBuf,
    /// A write that hangs keeps its share, so that deleting the draft does not hang too.
    draft: Arc<Draft>,
    pending: Vec<u8>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile> {
        let draft = Arc::new(folder::write(path, Draft::of)?);
        Ok(OutputFile { path: path.to_owned(), draft, pending: Vec::new() })
    }

    pub fn publish(mut self) -> Result {
        self.write_pending()?;
        let draft = Arc::into_inner(self.draft).expect("every write has returned");
        folder::write(&self.path, |_| draft.publish())
    }

    fn write_pending(&mut self) -> Result {
        let draft = self.draft.clone();
        let bytes = std::mem::take(&mut self.pending);
        folder::write(&self.path, move |_| draft.file().write_all(&bytes))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() >= CHUNK_BYTES {
            self.flush()?;
        }
        self.pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_pending().map_err(|error| io::Error::other(error.message))
    }
}
