//! `config.toml`: follows the file, and keeps the last good settings in force.

mod edit;
mod parse;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_proto::v1::{self, Finding};
use beacon_system::{Paths, files};
use tokio::sync::watch;

pub use parse::{Config, Escape, Remote};

use crate::file_changes::Changes;
use crate::health::Health;
use crate::lock;

/// An editor may empty the file before it writes it.
const SAVE_TIME: Duration = Duration::from_millis(50);

pub type Current = watch::Receiver<Arc<Config>>;

#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", file.display())]
pub struct Error {
    file: PathBuf,
    reason: String,
}

pub struct ConfigFile {
    path: PathBuf,
    /// A copy, for a daemon that starts while the file has a mistake.
    last_good: PathBuf,
    current: watch::Sender<Arc<Config>>,
    health: Health,
    writing: Mutex<()>,
}

impl ConfigFile {
    pub fn load(paths: &Paths, health: Health) -> ConfigFile {
        let last_good = paths.data.join("last-good.toml");
        let copy =
            std::fs::read_to_string(&last_good).ok().and_then(|text| Config::parse(&text).ok());
        let current = watch::Sender::new(Arc::new(copy.unwrap_or_default()));
        let file = ConfigFile {
            path: paths.config.clone(),
            last_good,
            current,
            health,
            writing: Mutex::default(),
        };
        file.reload();
        file
    }

    pub fn subscribe(&self) -> Current {
        self.current.subscribe()
    }

    pub fn get(&self) -> Arc<Config> {
        self.current.borrow().clone()
    }

    pub async fn follow(self: Arc<Self>) {
        let _ = self.path.parent().map(files::create_private_dir);
        loop {
            let target = files::link_target(&self.path);
            let changes = Changes::of(&[self.path.clone(), target.clone()]);
            while files::link_target(&self.path) == target {
                let file = self.clone();
                let _ = tokio::task::spawn_blocking(move || file.reload()).await;
                changes.next().await;
                tokio::time::sleep(SAVE_TIME).await;
            }
        }
    }

    pub fn reload(&self) {
        let _writing = lock(&self.writing);
        let parsed =
            |text: String| Ok((Config::parse(&text).map_err(|reason| self.error(reason))?, text));
        match self.read().and_then(parsed) {
            Ok((config, text)) => self.adopt(config, &text),
            Err(error) => {
                let fix = "correct the file; the last good settings stay in force until then";
                self.health.set("settings", Finding::fault("settings", error.to_string(), fix));
            }
        }
    }

    pub fn update(&self, settings: &v1::Settings) -> Result<(), Error> {
        let lengths =
            [settings.background_hold, settings.history_retention, settings.time_retention];
        if lengths
            .iter()
            .any(|span| span.is_some() && beacon_proto::time::duration(*span).is_none())
        {
            return Err(self.error("a length of time cannot be negative"));
        }
        self.edit(|document| edit::settings(document, settings))
    }

    /// Takes a host out, and puts `remote` in its place.
    pub fn replace_remote(&self, host: &str, remote: Option<&Remote>) -> Result<(), Error> {
        self.edit(|document| edit::remote(document, host, remote))
    }

    fn edit(&self, change: impl FnOnce(&mut toml_edit::DocumentMut)) -> Result<(), Error> {
        let _writing = lock(&self.writing);
        let text = self.read()?;
        let edited = Config::parse(&text).and_then(|_| edit::apply(&text, change));
        let edited = edited.map_err(|reason| self.error(reason))?;
        let config = Config::parse(&edited).map_err(|reason| self.error(reason))?;
        if edited != text {
            files::replace(&self.path, edited.as_bytes()).map_err(|error| self.error(error))?;
        }
        self.adopt(config, &edited);
        Ok(())
    }

    fn read(&self) -> Result<String, Error> {
        files::read_optional(&self.path)
            .map(Option::unwrap_or_default)
            .map_err(|error| self.error(error))
    }

    fn adopt(&self, config: Config, text: &str) {
        if std::fs::read_to_string(&self.last_good).unwrap_or_default() != text {
            // A copy that cannot be renewed could bring back what the user has switched off.
            let renewed = files::replace(&self.last_good, text.as_bytes());
            let _ = renewed.or_else(|_| files::remove_optional(&self.last_good));
        }
        let path = self.path.display();
        let message = if self.path.exists() {
            path.to_string()
        } else {
            format!("defaults; there is no {path}")
        };
        self.health.set("settings", Finding::ok("settings", message));
        self.current.send_if_modified(|current| {
            let changed = **current != config;
            *current = Arc::new(config);
            changed
        });
    }

    fn error(&self, reason: impl ToString) -> Error {
        Error { file: self.path.clone(), reason: reason.to_string() }
    }
}
