//! Looks the database over on a connection of its own: for damage, and for rows that have expired.

use std::path::PathBuf;
use std::time::Duration;

use beacon_core::{Moment, Outcome, TurnKind};
use beacon_proto::v1::Finding;
use beacon_system::text;
use sqlx::{ConnectOptions, Connection, SqliteConnection, query_as, query_scalar};

use super::Error;
use super::copies::{self, Kind};
use super::options::options;
use crate::base::health::Health;

/// Of each table, so that a hook never waits long for a deletion.
const MAX_DELETIONS: u32 = 200;
/// A usual sweep finds turns that have only just expired, and few of them.
const USUAL_DELAY: Duration = Duration::from_hours(7 * 24);
const USUAL_SHARE: i64 = 10;
const ALWAYS_USUAL: i64 = 4;

macro_rules! expired_turns {
    () => {
        "turns WHERE started_at < ?1 AND phase = 'done' AND phase_at < ?1
         AND id NOT IN (SELECT latest_turn FROM sessions WHERE latest_turn IS NOT NULL)
         AND id NOT IN (SELECT id FROM backdated_turns WHERE stored_at >= ?1)"
    };
}

/// The statements that find a table's expired keys, and that delete them.
macro_rules! by_key {
    ($table:literal, $key:literal, $expired:expr) => {
        (
            concat!(
                "SELECT json_group_array(k), count(*) FROM (SELECT ",
                $key,
                " AS k FROM ",
                $expired,
                " LIMIT ?2)"
            ),
            concat!(
                "DELETE FROM ",
                $table,
                " WHERE ",
                $key,
                " IN (SELECT value FROM json_each(?))"
            ),
        )
    };
}

/// What is older than these has expired.
#[derive(Clone, Copy)]
pub struct Cutoffs {
    pub events: Moment,
    pub alerts: Moment,
    /// `None` keeps every time record.
    pub turns: Option<Moment>,
}

#[derive(Clone)]
pub struct Survey {
    pub path: PathBuf,
    pub health: Health,
    pub cutoffs: Cutoffs,
    /// Reads every page.
    pub checks: bool,
    /// Takes private text out of the files that have been set aside.
    pub erases: bool,
    /// An earlier survey with these cutoffs has made any copy that they call for.
    pub continues: bool,
}

#[derive(Default)]
pub struct Expired {
    /// Each statement, and its keys as a JSON list.
    pub(super) deletions: Vec<(&'static str, String)>,
    /// The survey that finds the rest, once these have been deleted.
    pub rest: Option<Survey>,
}

impl Survey {
    pub async fn run(mut self) -> Result<Expired, Error> {
        if self.erases {
            self.erase().await;
        }
        let mut db = options(&self.path).read_only(true).connect().await?;
        let expired = self.look(&mut db).await;
        self.report_copies(&mut db).await;
        db.close().await?;
        expired.map_err(|error| error.with_cause(&self.path))
    }

    async fn look(&mut self, db: &mut SqliteConnection) -> Result<Expired, Error> {
        if self.checks {
            let verdict = query_scalar::<_, String>("PRAGMA quick_check(1)");
            if verdict.fetch_one(&mut *db).await? != "ok" {
                return Err(Error::FailedCheck);
            }
            self.report_unknown_words(db).await?;
        }
        if !self.continues {
            self.copy_if_unusual(db).await?;
        }
        self.expired(db).await
    }

    async fn erase(&self) {
        let path = self.path.clone();
        let erased = tokio::task::spawn_blocking(move || copies::erase_private_text(&path)).await;
        let fault = erased.map_err(std::io::Error::other).flatten().err().map(|error| {
            let message = format!("cannot erase private text from a damaged database: {error}");
            Finding::fault("storage", message, "delete the file that was set aside")
        });
        self.report("storage erasure", fault);
    }

    /// With no copy, every turn stays.
    async fn copy_if_unusual(&mut self, db: &mut SqliteConnection) -> Result<(), Error> {
        let mut fault = None;
        if let Some(cutoff) = self.cutoffs.turns
            && is_unusual(db, cutoff).await?
            && let Err(error) = copies::make(db, &self.path, Kind::BeforeSweep).await
        {
            if error.is_damage() {
                return Err(error);
            }
            self.cutoffs.turns = None;
            let message =
                format!("old time records are kept, since no copy can be made first: {error}");
            fault = Some(Finding::fault("storage", message, "free some space"));
        }
        self.report("storage copy", fault);
        Ok(())
    }

    async fn expired(&self, db: &mut SqliteConnection) -> Result<Expired, Error> {
        let Cutoffs { events, alerts, turns } = self.cutoffs;
        let tables = [
            (Some(events), by_key!("events", "rowid", "events WHERE received_at < ?1")),
            (Some(alerts), by_key!("alerts", "id", "alerts WHERE delivered_at < ?1")),
            (turns, by_key!("turns", "id", expired_turns!())),
            (turns, by_key!("sleeps", "rowid", "sleeps WHERE started_at < ?1 AND ended_at < ?1")),
            (turns, by_key!("backdated_turns", "id", "backdated_turns WHERE stored_at < ?1")),
        ];
        let mut expired = Expired::default();
        for (cutoff, (find, delete)) in tables {
            let Some(cutoff) = cutoff else { continue };
            let found = query_as::<_, (String, u32)>(find).bind(cutoff.0).bind(MAX_DELETIONS);
            let (keys, count) = found.fetch_one(&mut *db).await?;
            if count > 0 {
                expired.deletions.push((delete, keys));
            }
            if count == MAX_DELETIONS {
                expired.rest =
                    Some(Survey { checks: false, erases: false, continues: true, ..self.clone() });
            }
        }
        Ok(expired)
    }

    async fn report_unknown_words(&self, db: &mut SqliteConnection) -> Result<(), Error> {
        let pairs = query_as::<_, (String, Option<String>, bool, u64)>(
            "SELECT kind, outcome, scope IN ('own', 'nested', 'demo', 'chore', 'command')
                AND phase IN ('working', 'closing', 'held', 'done') AS known, count(*)
             FROM turns WHERE NOT known OR kind != 'prompted' OR outcome != 'ready' GROUP BY 1, 2, 3",
        );
        let mut unknown = 0;
        for (kind, outcome, is_known, count) in pairs.fetch_all(db).await? {
            let knows_outcome = outcome.is_none_or(|word| Outcome::from_word(&word).is_some());
            if !(is_known && knows_outcome && TurnKind::from_word(&kind).is_some()) {
                unknown += count;
            }
        }
        let records = text::count(unknown, "time record");
        let message =
            format!("{records} with a word that this release does not know: reports may be short");
        self.report("storage words", (unknown > 0).then(|| Finding::notice("storage", message)));
        Ok(())
    }

    async fn report_copies(&self, db: &mut SqliteConnection) {
        let mut damage = None;
        if let Some(path) = Kind::Damaged.list(&self.path).pop() {
            let summary = query_scalar::<_, String>("SELECT summary FROM salvages WHERE file = ?");
            let summary = summary.bind(copies::name(&path)).fetch_one(db).await;
            let summary = summary.unwrap_or_else(|_| "a new one was started".to_owned());
            let message =
                format!("a damaged database was set aside as {}: {summary}", path.display());
            let fix = "move or delete that file; `sqlite3 FILE .recover` may rescue more";
            damage = Some(Finding::fault("storage", message, fix));
        }
        self.report("storage damage", damage);
        let sweep = Kind::BeforeSweep.list(&self.path).pop().map(|path| {
            let message =
                "a sweep removed many more time records than usual, and first left a copy";
            Finding::notice("storage", format!("{message} in {}", path.display()))
        });
        self.report("storage sweep", sweep);
    }

    fn report(&self, subject: &str, finding: Option<Finding>) {
        match finding {
            Some(finding) => self.health.set(subject, finding),
            None => self.health.clear(subject),
        }
    }
}

async fn is_unusual(db: &mut SqliteConnection, cutoff: Moment) -> Result<bool, Error> {
    let expired = query_as(concat!("SELECT count(*), min(phase_at) FROM ", expired_turns!()));
    let (count, oldest): (i64, Option<i64>) = expired.bind(cutoff.0).fetch_one(&mut *db).await?;
    let all = query_scalar("SELECT count(*) FROM (SELECT 1 FROM turns LIMIT ?)");
    let all: i64 = all.bind(count * USUAL_SHARE).fetch_one(db).await?;
    let is_overdue = oldest.is_some_and(|oldest| cutoff.since(Moment(oldest)) > USUAL_DELAY);
    Ok(is_overdue || count > ALWAYS_USUAL && all < count * USUAL_SHARE)
}
