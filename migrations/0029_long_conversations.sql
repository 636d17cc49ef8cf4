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

-- A table of src/rewind: the edits and rewinds that memory has yet to follow.
CREATE TABLE unfollowed_moves (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  body TEXT NOT NULL                           -- JSON: see rewind/moves.hpp
) STRICT;
