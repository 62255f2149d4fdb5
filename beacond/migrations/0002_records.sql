-- What keeps time records safe from a wrong clock, and finds one session's turns.

CREATE INDEX turns_by_session ON turns (session, started_at);

-- The one row of the clock that old turns are deleted by.
CREATE TABLE trusted_clock (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    counted_at INTEGER NOT NULL,
    trial_ms INTEGER NOT NULL,
    least_lead_ms INTEGER NOT NULL
) STRICT;

-- Turns that were stored while the machine's clock was behind. They age from the trusted time.
CREATE TABLE backdated_turns (
    id TEXT PRIMARY KEY,
    stored_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What was saved from each damaged database, by the name that it was set aside under.
CREATE TABLE salvages (
    file TEXT PRIMARY KEY,
    summary TEXT NOT NULL
) STRICT, WITHOUT ROWID;

PRAGMA user_version = 2;
