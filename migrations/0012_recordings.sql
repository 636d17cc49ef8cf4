-- Tables of src/workspace. The sandbox now records what each program writes, in place of comparing snapshots.

-- The programs whose writes are not all among the checkpoints yet.
CREATE TABLE recordings (
  name TEXT PRIMARY KEY,                       -- of its log in the `checkpoints` folder, if it has one
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  turn INTEGER NOT NULL,
  message INTEGER NOT NULL,
  stored_bytes INTEGER NOT NULL DEFAULT 0,     -- of the log
  needs_snapshot INTEGER NOT NULL DEFAULT 0    -- it may have written more than its log says
) STRICT;

INSERT INTO recordings (name, task, turn, message, needs_snapshot)
  SELECT 'writes-' || task, task, turn, message, 1 FROM checkpoint_writers;
DROP TABLE checkpoint_writers;

ALTER TABLE checkpoints ADD COLUMN moves BLOB NOT NULL DEFAULT x'';  -- see sandbox/writes/file_state.hpp

CREATE TRIGGER recordings_leave_garbage BEFORE DELETE ON tasks
WHEN EXISTS (SELECT 1 FROM recordings WHERE task = old.key) BEGIN
  UPDATE checkpoint_state SET collected_at = 0;
END;

-- Tables of src/agent/rewind.

ALTER TABLE rewinds ADD COLUMN first_message INTEGER NOT NULL DEFAULT 0;  -- whose effects it took back
