-- How agents were started, prompts that Beacon holds, and where each turn ran. None of it is
-- private text.

-- JSON: its flags, checksums of its variables, and what cannot be repeated.
ALTER TABLE sessions ADD COLUMN start TEXT;
ALTER TABLE sessions ADD COLUMN queued INTEGER;
ALTER TABLE sessions ADD COLUMN lost_prompts INTEGER;
ALTER TABLE sessions ADD COLUMN prompts_lost_at INTEGER;
-- The sources that have failed, with spaces between.
ALTER TABLE sessions ADD COLUMN blindness TEXT;
-- The person's last turn, if the latest is housekeeping.
ALTER TABLE sessions ADD COLUMN last_turn TEXT;

-- A conversation can be resumed long after its session has left history.
CREATE TABLE past_starts (
    agent TEXT NOT NULL,
    session_id TEXT NOT NULL,
    start TEXT,
    UNIQUE (agent, session_id)
) STRICT;

-- The agent's own folder, by which the settings may name a part of a repository.
ALTER TABLE turns ADD COLUMN cwd TEXT;

PRAGMA user_version = 5;
