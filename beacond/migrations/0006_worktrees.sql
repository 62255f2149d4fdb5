-- Worktrees that Beacon has made or removed, the commands that the person has approved, and checks.
-- None of it is private text.

CREATE TABLE worktree_records (
    id TEXT PRIMARY KEY,
    -- JSON: its folder, branch, base and ports, and how far it is made or removed.
    record TEXT NOT NULL
) STRICT;

CREATE TABLE approvals (
    -- The repository's main folder.
    root TEXT PRIMARY KEY,
    -- SHA-256 of the commands.
    digest TEXT NOT NULL
) STRICT;

-- JSON: an answer that waits for its check, the last result, and the retries so far.
ALTER TABLE sessions ADD COLUMN checks TEXT;

PRAGMA user_version = 6;
