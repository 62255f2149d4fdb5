//! Opens the database: refuses a newer one, sets a damaged one aside, and loads the state.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_core::{Agent, Moment};
use beacon_proto::v1::Finding;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Row, SqliteConnection};

use super::{Error, Store, Stored, rows};
use crate::health::Health;

static MIGRATIONS: Migrator = sqlx::migrate!();
/// Under the hook's deadline, so that a locked database makes it spool and not wait.
const BUSY: Duration = Duration::from_millis(100);
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;

impl Store {
    pub async fn open(path: PathBuf, health: Health) -> Result<(Store, Stored), Error> {
        let (connection, stored) = match connect(&path).await {
            Err(error) if error.is_damage() => {
                set_aside(&path)?;
                connect(&path).await?
            }
            other => other?,
        };
        let with_children = stored.sessions.iter().map(|session| session.id.0.clone()).collect();
        let store = Store { path, connection, health, with_children };
        store.report_set_aside();
        store.report_ok();
        Ok((store, stored))
    }

    /// Starts again with an empty database, beside the damaged one.
    pub async fn replace_damaged(&mut self) -> Result<(), Error> {
        self.release().await?;
        set_aside(&self.path)?;
        self.connection = connect(&self.path).await?.0;
        self.report_set_aside();
        Ok(())
    }

    /// SQLite goes on writing to a file that has been deleted. Returns whether that had happened.
    pub async fn replace_deleted(&mut self) -> Result<bool, Error> {
        if self.path.exists() {
            return Ok(false);
        }
        self.path.parent().map(beacon_system::files::create_private_dir).transpose()?;
        self.release().await?;
        self.connection = connect(&self.path).await?.0;
        let finding = Finding::notice(
            "storage",
            "the database was deleted, so a new one was started with the sessions in memory",
        );
        self.health.set("storage deleted", finding);
        Ok(true)
    }

    async fn release(&mut self) -> Result<(), Error> {
        let stand_in = SqliteConnectOptions::new().in_memory(true).connect().await?;
        let _ = std::mem::replace(&mut self.connection, stand_in).close().await;
        Ok(())
    }

    pub(super) fn report_ok(&self) {
        self.health.set("storage", Finding::ok("storage", self.path.display().to_string()));
    }

    pub fn report_set_aside(&self) {
        let siblings =
            self.path.parent().and_then(|dir| dir.read_dir().ok()).into_iter().flatten().flatten();
        let is_damaged = |path: &PathBuf| {
            path.to_string_lossy().contains(".db.damaged-")
                && path.extension().is_some_and(|end| !end.to_string_lossy().ends_with("-wal"))
        };
        match siblings.map(|entry| entry.path()).filter(is_damaged).max() {
            Some(path) => {
                let message = format!(
                    "a damaged database was set aside as {}, and a new one started",
                    path.display()
                );
                let fix =
                    "move or delete that file; `sqlite3 FILE .recover` may rescue its history";
                self.health.set("storage damage", Finding::fault("storage", message, fix));
            }
            None => self.health.clear("storage damage"),
        }
    }
}

impl Error {
    pub fn is_damage(&self) -> bool {
        let error = match self {
            Error::Unknown(_) => return true,
            Error::Sql(error)
            | Error::Migrate(
                MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _),
            ) => error,
            _ => return false,
        };
        let code = error.as_database_error().and_then(|error| error.code()?.parse::<i32>().ok());
        code.is_some_and(|code| matches!(code & 0xff, SQLITE_CORRUPT | SQLITE_NOTADB))
    }
}

fn set_aside(path: &Path) -> Result<(), Error> {
    let aside = path.with_added_extension(format!(
        "damaged-{}",
        jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3fZ")
    ));
    let beside = |path: &Path, suffix: &str| PathBuf::from(format!("{}{suffix}", path.display()));
    std::fs::rename(path, &aside)?;
    let _ = std::fs::rename(beside(path, "-wal"), beside(&aside, "-wal"));
    Ok(beacon_system::files::remove_optional(&beside(path, "-shm"))?)
}

async fn connect(path: &Path) -> Result<(SqliteConnection, Stored), Error> {
    let options = SqliteConnectOptions::new().filename(path).disable_statement_logging();
    if path.exists() {
        let mut look = options.clone().read_only(true).connect().await?;
        let newer = is_newer(&mut look).await;
        look.close().await?;
        if newer? {
            return Err(Error::Newer(path.to_owned()));
        }
    }
    let options = options
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal)
        .busy_timeout(BUSY)
        .pragma("secure_delete", "ON")
        .pragma("journal_size_limit", "4194304");
    let mut connection = options.connect().await?;
    let loaded = async {
        MIGRATIONS.run_direct(None, &mut connection, false).await?;
        load(&mut connection).await
    };
    match loaded.await {
        Ok(stored) => Ok((connection, stored)),
        Err(error) => {
            let _ = connection.close().await;
            Err(error)
        }
    }
}

async fn is_newer(connection: &mut SqliteConnection) -> Result<bool, Error> {
    let stamped: i64 =
        sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *connection).await?;
    let applied = sqlx::query_scalar::<_, i64>("SELECT max(version) FROM _sqlx_migrations");
    let applied = applied.fetch_one(connection).await.unwrap_or_default();
    Ok(MIGRATIONS.iter().all(|ours| ours.version < stamped.max(applied)))
}

async fn load(connection: &mut SqliteConnection) -> Result<Stored, Error> {
    let mut all = async |sql: &'static str| sqlx::query(sql).fetch_all(&mut *connection).await;
    let mut sessions = HashMap::new();
    let sql = "SELECT id, agent, session_id, cwd, project, log_path, hosting, process_pid,
        process_stamp, viewer_pid, viewer_stamp, socket, server_pid, server_stamp, pane, binding,
        unread_outcome, unread_at, created_at, changed_at, cleared_at, ended_at, person_title,
        agent_title, first_prompt FROM sessions";
    for row in all(sql).await? {
        sessions.insert(row.try_get::<String, _>("id")?, rows::session(&row)?);
    }
    let sql = concat!(
        "SELECT ",
        rows::turn_columns!(),
        " FROM sessions JOIN turns ON turns.id = latest_turn"
    );
    for row in all(sql).await? {
        let record = rows::turn_record(&row)?;
        sessions.entry(record.session).and_modify(|session| session.turn = Some(record.turn));
    }
    let sql = "SELECT session, id, kind, tool, call_id, fingerprint, subagent, asked_at, seen,
        dismissed, summary FROM requests ORDER BY position";
    for row in all(sql).await? {
        let request = rows::request(&row)?;
        sessions
            .entry(row.try_get("session")?)
            .and_modify(|session| session.requests.push(request));
    }
    for row in all("SELECT session, id, kind FROM tasks ORDER BY position").await? {
        let task = rows::task(&row)?;
        sessions.entry(row.try_get("session")?).and_modify(|session| session.tasks.push(task));
    }
    let sql = "SELECT id, session, kind, request, raised_at FROM alerts
        WHERE delivered_at IS NULL ORDER BY raised_at";
    let undelivered = all(sql).await?;
    let undelivered = undelivered.iter().map(rows::alert).collect::<Result<_, _>>()?;
    let mutes = all("SELECT scope, name, ends_at FROM mutes")
        .await?
        .iter()
        .map(rows::mute)
        .collect::<Result<_, _>>()?;
    let mirrored = all("SELECT session FROM mirrored")
        .await?
        .iter()
        .map(rows::mirrored)
        .collect::<Result<_, _>>()?;
    let sent_follow_ups = all("SELECT need, stage, told_at FROM told")
        .await?
        .iter()
        .map(rows::follow_up)
        .collect::<Result<_, _>>()?;

    let mut pairs = async |sql: &'static str| {
        sqlx::query_as::<_, (String, i64)>(sql).fetch_all(&mut *connection).await
    };
    let events = pairs("SELECT id, received_at FROM events ORDER BY rowid").await?;
    let heard = pairs("SELECT name, heard_at FROM agents").await?;
    let boots = pairs("SELECT id, 0 FROM boot").await?;
    let boot_id = beacon_system::process::boot_id();
    Ok(Stored {
        sessions: sessions.into_values().collect(),
        undelivered,
        mutes,
        mirrored,
        sent_follow_ups,
        events: events.into_iter().map(|(id, at)| (id, Moment(at))).collect(),
        heard: heard.into_iter().map(|(name, at)| (Agent::named(&name), Moment(at))).collect(),
        rebooted: boots.iter().all(|(id, _)| *id != boot_id),
    })
}
