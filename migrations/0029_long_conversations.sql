-- Tables of src/journal.

-- Media is stored in parts, so that a large file can be written and deleted over several commits. Its row in `media`
-- then has an empty `base64`. What was stored before stays as it is.
CREATE TABLE media_parts (
  digest TEXT NOT NULL REFERENCES media ON DELETE CASCADE,
  position INTEGER NOT NULL,
  base64 TEXT NOT NULL,
  PRIMARY KEY (digest, position)
) STRICT;
CREATE INDEX media_uses_by_digest ON media_uses (digest);

-- With these columns, a task's tree and the tasks that hold a message are read from an index alone.
DROP INDEX messages_by_turn;
CREATE INDEX messages_by_turn ON messages (task, turn, key, parent);
DROP INDEX messages_by_id;
CREATE INDEX messages_by_id ON messages (id, task);

-- A table of src/rewind: the edits and rewinds that memory has yet to follow.
CREATE TABLE unfollowed_moves (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  body TEXT NOT NULL                           -- JSON: see rewind/moves.hpp
) STRICT;
