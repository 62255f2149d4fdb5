//! By the time of each device's last write, which no event tells of.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use crate::base::lock;

pub const FOLDER: &str = "/dev";
const POLL: Duration = Duration::from_millis(700);

pub struct TerminalWrites {
    armed: Mutex<HashMap<PathBuf, SystemTime>>,
}

impl TerminalWrites {
    pub fn new() -> io::Result<TerminalWrites> {
        Ok(TerminalWrites { armed: Mutex::default() })
    }

    pub fn arm(&self, path: &Path) -> io::Result<()> {
        lock(&self.armed).insert(path.to_owned(), written_at(path)?);
        Ok(())
    }

    pub async fn next(&self) -> io::Result<Vec<PathBuf>> {
        tokio::time::sleep(POLL).await;
        let mut armed = lock(&self.armed);
        let written = armed.extract_if(|path, at| written_at(path).ok() != Some(*at));
        Ok(written.map(|(path, _)| path).collect())
    }
}

fn written_at(path: &Path) -> io::Result<SystemTime> {
    path.metadata()?.modified()
}
