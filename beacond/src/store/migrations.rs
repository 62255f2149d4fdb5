//! The migrations, in order. They are listed here because sqlx's macro would build all of sqlx a
//! second time.

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{SqlSafeStr, SqliteConnection};

use super::Error;

const MIGRATIONS: [(&str, &str); 6] = [
    ("initial", include_str!("../../migrations/0001_initial.sql")),
    ("records", include_str!("../../migrations/0002_records.sql")),
    ("details", include_str!("../../migrations/0003_details.sql")),
    ("history", include_str!("../../migrations/0004_history.sql")),
    ("starts", include_str!("../../migrations/0005_starts.sql")),
    ("worktrees", include_str!("../../migrations/0006_worktrees.sql")),
];

pub const NEWEST_VERSION: i64 = MIGRATIONS.len() as i64;

pub async fn migrate(db: &mut SqliteConnection) -> Result<(), Error> {
    let migrations = MIGRATIONS.into_iter().zip(1..).map(|((name, sql), version)| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    let migrator = Migrator::with_migrations(migrations.collect());
    Ok(migrator.run_direct(None, db, false).await?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_in_the_folder_is_listed() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations")).unwrap();
        let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
        files.sort();
        let found = files.iter().map(|file| std::fs::read_to_string(file).unwrap());
        assert!(found.eq(super::MIGRATIONS.map(|(_, sql)| sql)));
    }
}
