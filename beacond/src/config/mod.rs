//! `config.toml`: follows the file, and keeps the last good settings in force.

mod comments;
mod declared;
mod edit;
mod keys;
mod parse;
mod phone;
pub mod recipe;
mod web;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::Reason;
use beacon_proto::v1::{self, Finding};
use beacon_system::{Paths, files};
use tokio::sync::{Mutex, watch};

use crate::base::api_error::ApiError;
use crate::base::blocking;
use crate::base::file_changes::Changes;
use crate::base::health::Health;

pub use declared::Declared;
pub use parse::{Config, Escape, Remote};
pub use phone::Phone;
pub use web::Web;

/// An editor may empty the file before it writes it.
const SAVE_TIME: Duration = Duration::from_millis(50);

pub type Current = watch::Receiver<Arc<Config>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {reason}", file.display())]
    File { file: PathBuf, reason: String },
    /// The file is sound, and the mistake is in the key or the value that was asked for.
    #[error("{0}")]
    Request(String),
}

pub struct ConfigFile {
    path: PathBuf,
    /// A copy, for a daemon that starts while the file has a mistake.
    last_good: PathBuf,
    current: watch::Sender<Arc<Config>>,
    health: Health,
    writing: Mutex<()>,
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        let hint = match error {
            Error::File { .. } => "correct the file, and try again",
            Error::Request(_) => "nothing was changed; `beacon config get` lists the settings",
        };
        ApiError::new(Reason::BadConfig, error, hint)
    }
}

impl ConfigFile {
    pub async fn load(paths: &Paths, health: Health) -> ConfigFile {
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
        file.reload().await;
        file
    }

    pub fn subscribe(&self) -> Current {
        self.current.subscribe()
    }

    pub fn get(&self) -> Arc<Config> {
        self.current.borrow().clone()
    }

    pub async fn follow(self: Arc<Self>) {
        if let Some(folder) = self.path.parent() {
            let _ = blocking::look(folder, files::create_private_dir).await;
        }
        loop {
            let target = self.link_target().await;
            let changes = Changes::of(&[self.path.clone(), target.clone()]);
            while self.link_target().await == target {
                self.reload().await;
                changes.next().await;
                tokio::time::sleep(SAVE_TIME).await;
            }
        }
    }

    async fn link_target(&self) -> PathBuf {
        let target = blocking::look(&self.path, |path| Ok(files::link_target(path))).await;
        target.unwrap_or_else(|_| self.path.clone())
    }

    pub async fn reload(&self) {
        let _writing = self.writing.lock().await;
        let parsed = |text: Option<String>| {
            let config = Config::parse(text.as_deref().unwrap_or_default());
            Ok((config.map_err(|reason| self.error(reason))?, text))
        };
        match self.read().await.and_then(parsed) {
            Ok((config, text)) => self.adopt(config, text).await,
            Err(error) => {
                let fix = "correct it with `beacon config edit`; the last good settings stay in force until then";
                self.health.set("settings", Finding::fault("settings", error.to_string(), fix));
            }
        }
    }

    pub async fn update(&self, settings: &v1::Settings) -> Result<(), Error> {
        let lengths =
            [settings.background_hold, settings.history_retention, settings.time_retention];
        if lengths
            .iter()
            .any(|span| span.is_some() && beacon_proto::time::duration(*span).is_none())
        {
            return Err(self.error("a length of time cannot be negative"));
        }
        self.edit(|document| edit::settings(document, settings)).await
    }

    /// Takes a host out, and puts `remote` in its place.
    pub async fn replace_remote(&self, host: &str, remote: Option<&Remote>) -> Result<(), Error> {
        self.edit(|document| edit::remote(document, host, remote)).await
    }

    pub async fn read_key(&self, key: &str) -> Result<String, Error> {
        let text = self.read().await?.unwrap_or_default();
        keys::read(&text, key).map_err(|reason| self.blame(&text, reason))
    }

    /// A file with a mistake is taken, if this corrects it.
    pub async fn change_keys(&self, changes: &[v1::SettingChange]) -> Result<(), Error> {
        self.rewrite(|text| keys::change(text, changes)).await
    }

    async fn edit(&self, change: impl FnOnce(&mut toml_edit::DocumentMut)) -> Result<(), Error> {
        self.rewrite(|text| Config::parse(text).and_then(|_| edit::apply(text, change))).await
    }

    async fn rewrite(
        &self,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), Error> {
        let _writing = self.writing.lock().await;
        let text = self.read().await?.unwrap_or_default();
        let edited = change(&text).map_err(|reason| self.blame(&text, reason))?;
        let config = Config::parse(&edited).map_err(|reason| self.blame(&text, reason))?;
        if edited != text {
            let path = self.path.clone();
            let contents = edited.clone();
            let written =
                blocking::patiently(&self.path, move || files::replace(&path, contents.as_bytes()));
            written.await.map_err(|error| self.error(error))?;
        }
        self.adopt(config, Some(edited)).await;
        Ok(())
    }

    /// `None` if there is no such file. A link to nothing is no request for the defaults.
    async fn read(&self) -> Result<Option<String>, Error> {
        let read = |path: &Path| files::check_links(path).and_then(|()| files::read_optional(path));
        blocking::look(&self.path, read).await.map_err(|error| self.error(error))
    }

    async fn adopt(&self, config: Config, text: Option<String>) {
        let path = self.path.display();
        let message = match text {
            Some(_) => path.to_string(),
            None => format!("defaults; there is no {path}"),
        };
        let copy = self.last_good.clone();
        let text = text.unwrap_or_default();
        let _ = blocking::patiently(&self.last_good, move || renew_copy(&copy, &text)).await;
        self.health.set("settings", Finding::ok("settings", message));
        self.current.send_if_modified(|current| {
            let changed = **current != config;
            *current = Arc::new(config);
            changed
        });
    }

    fn error(&self, reason: impl ToString) -> Error {
        Error::File { file: self.path.clone(), reason: reason.to_string() }
    }

    fn blame(&self, file: &str, reason: String) -> Error {
        if Config::parse(file).is_ok() { Error::Request(reason) } else { self.error(reason) }
    }
}

fn renew_copy(copy: &Path, text: &str) -> std::io::Result<()> {
    if std::fs::read_to_string(copy).unwrap_or_default() == text {
        return Ok(());
    }
    // A copy that cannot be renewed could bring back what the user has switched off.
    files::replace(copy, text.as_bytes()).or_else(|_| files::remove_optional(copy))
}
