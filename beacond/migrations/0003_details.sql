-- What tells sessions apart, and snoozes. None of it is private text.

ALTER TABLE sessions ADD COLUMN name TEXT;
ALTER TABLE sessions ADD COLUMN parent TEXT;
ALTER TABLE sessions ADD COLUMN first_id TEXT;
ALTER TABLE sessions ADD COLUMN work_folder TEXT;
ALTER TABLE sessions ADD COLUMN branch TEXT;
ALTER TABLE sessions ADD COLUMN label_suffix TEXT;
ALTER TABLE sessions ADD COLUMN changed_files INTEGER;
ALTER TABLE sessions ADD COLUMN added_lines INTEGER;
ALTER TABLE sessions ADD COLUMN removed_lines INTEGER;
ALTER TABLE sessions ADD COLUMN snoozed_until INTEGER;

PRAGMA user_version = 3;
