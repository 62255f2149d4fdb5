-- Sessions with what hangs off them, turns as time records, alerts, mutes, and ids
-- against repeats.
-- Times are milliseconds since the Unix epoch. Columns marked "private" hold the user's text,
-- and are null unless previews are on.

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    session_id TEXT,
    cwd TEXT,
    project TEXT,
    log_path TEXT,
    hosting TEXT NOT NULL,
    process_pid INTEGER,
    process_stamp INTEGER,
    viewer_pid INTEGER,
    viewer_stamp INTEGER,
    socket TEXT,
    server_pid INTEGER,
    server_stamp INTEGER,
    pane INTEGER,
    -- How the pane was proved, or why there is none.
    binding TEXT NOT NULL,
    latest_turn TEXT,
    unread_outcome TEXT,
    unread_at INTEGER,
    created_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    cleared_at INTEGER NOT NULL,
    ended_at INTEGER,
    person_title TEXT, -- private
    agent_title TEXT, -- private
    first_prompt TEXT -- private
) STRICT, WITHOUT ROWID;

CREATE TABLE requests (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    tool TEXT,
    call_id TEXT,
    fingerprint INTEGER,
    subagent TEXT,
    asked_at INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    dismissed INTEGER NOT NULL,
    summary TEXT, -- private
    PRIMARY KEY (session, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE tasks (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (session, position)
) STRICT, WITHOUT ROWID;

-- A turn outlives its session, so it repeats what a time report needs, and holds no text.
CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    project TEXT NOT NULL,
    -- 'own', 'nested' or 'demo'. Only the first counts as time worked.
    scope TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- The agent's ids for it, one to a line.
    agent_ids TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    -- 'working', 'closing', 'held' or 'done'. All but the first began at phase_at.
    phase TEXT NOT NULL,
    phase_at INTEGER,
    outcome TEXT,
    presumed INTEGER NOT NULL,
    failure_reason TEXT,
    waited_ms INTEGER NOT NULL,
    asleep_ms INTEGER NOT NULL,
    logged INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX turns_by_start ON turns (started_at);

-- The few turns of over a day. Any other turn that overlaps a time began at most a day before it.
CREATE INDEX long_turns ON turns (phase_at) WHERE phase_at - started_at > 86400000;

-- When the machine slept during a turn.
CREATE TABLE sleeps (
    started_at INTEGER PRIMARY KEY,
    ended_at INTEGER NOT NULL
) STRICT;

CREATE TABLE mutes (
    -- 'everything', 'project' or 'session'.
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    ends_at INTEGER
) STRICT;

-- The last that was heard of other hosts' sessions: each a `beacon.v1.Session`, with no private text.
CREATE TABLE mirrored (
    id TEXT PRIMARY KEY,
    session BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- The reminders, escalations and remote alerts that have been sent for needs that still stand.
CREATE TABLE told (
    need TEXT NOT NULL,
    stage TEXT NOT NULL,
    told_at INTEGER NOT NULL,
    PRIMARY KEY (need, stage)
) STRICT, WITHOUT ROWID;

CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    request TEXT,
    raised_at INTEGER NOT NULL,
    -- Null until every route has been tried.
    delivered_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE INDEX alerts_by_session ON alerts (session);

-- Read only at start-up. With no index, a commit adds to one page however many events it has.
CREATE TABLE events (
    id TEXT NOT NULL,
    received_at INTEGER NOT NULL
) STRICT;

CREATE TABLE agents (
    name TEXT PRIMARY KEY,
    heard_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The one boot that the stored pids belong to.
CREATE TABLE boot (id TEXT NOT NULL) STRICT;

PRAGMA user_version = 1;
