//! Takes private text out of the database and its write-ahead log.

use beacon_proto::v1::Finding;
use sqlx::{SqliteConnection, query, query_scalar};

use super::options::BUSY;
use super::{Error, Store};

/// It reaches the rows that this release could not load, too.
pub async fn erase(db: &mut SqliteConnection) -> Result<(), Error> {
    let statements = [
        "UPDATE sessions SET person_title = NULL, agent_title = NULL, first_prompt = NULL
         WHERE coalesce(person_title, agent_title, first_prompt) IS NOT NULL",
        "UPDATE requests SET summary = NULL WHERE summary IS NOT NULL",
    ];
    for sql in statements {
        query(sql).execute(&mut *db).await?;
    }
    Ok(())
}

impl Store {
    /// Whether text that has been erased may still be in the files.
    pub fn has_leftovers(&self) -> bool {
        self.has_leftovers
    }

    /// A program that is reading the database prevents this, so it may take several calls.
    pub async fn clear_leftovers(&mut self) {
        let Some(db) = self.connection.as_mut().filter(|_| self.has_leftovers) else { return };
        self.has_leftovers = !empty_wal(db).await.unwrap_or(false);
        if self.has_leftovers {
            let message = "the write-ahead log may hold private text, and is emptied once the \
                disk has room and no other program reads the database";
            self.health.set("storage leftovers", Finding::notice("storage", message));
        } else {
            self.health.clear("storage leftovers");
        }
    }
}

/// Gives whether it could. It waits for no reader, since hooks would wait too.
pub async fn empty_wal(db: &mut SqliteConnection) -> Result<bool, Error> {
    query("PRAGMA busy_timeout = 0").execute(&mut *db).await?;
    let was_busy = query_scalar::<_, bool>("PRAGMA wal_checkpoint(TRUNCATE)");
    let was_busy = was_busy.fetch_one(&mut *db).await;
    let restore = format!("PRAGMA busy_timeout = {}", BUSY.as_millis());
    query(sqlx::AssertSqlSafe(restore)).execute(db).await?;
    Ok(!was_busy?)
}
