-- Restore points, limits, and what a bill needs. None of it is private text.

ALTER TABLE sessions ADD COLUMN context_size INTEGER;
ALTER TABLE sessions ADD COLUMN limit_ends_at INTEGER;
ALTER TABLE sessions ADD COLUMN limit_is_over INTEGER;
-- JSON: where its agent ran, how it was started, and whether it has been cut off.
ALTER TABLE sessions ADD COLUMN restore TEXT;

ALTER TABLE turns ADD COLUMN branch TEXT;
ALTER TABLE turns ADD COLUMN folder TEXT;
-- JSON: the start and end of each wait, in milliseconds from the turn's start.
ALTER TABLE turns ADD COLUMN waits TEXT;
ALTER TABLE turns ADD COLUMN input_tokens INTEGER;
ALTER TABLE turns ADD COLUMN output_tokens INTEGER;
ALTER TABLE turns ADD COLUMN cost_micro_usd INTEGER;

CREATE INDEX turns_by_folder ON turns (project, folder) WHERE folder IS NOT NULL;

-- The repository of each worktree, which nothing else tells once the worktree has been removed.
CREATE TABLE worktrees (
    cwd TEXT PRIMARY KEY,
    root TEXT NOT NULL
) STRICT;

PRAGMA user_version = 4;
