//! What every connection starts from.

use std::path::Path;
use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;

/// Under the hook's deadline, so that a locked database makes it spool and not wait.
pub const BUSY: Duration = Duration::from_millis(100);

pub fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new().filename(path).disable_statement_logging()
}
