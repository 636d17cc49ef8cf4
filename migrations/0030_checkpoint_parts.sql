-- A checkpoint of many files is too large to write in one go on the event loop. Its row has the start of its
-- changes and moves, and the rest is written beforehand, in parts. A fork's copy shares them. Parts that no
-- checkpoint names are deleted together with the copies of files.
CREATE TABLE checkpoint_parts (
  batch INTEGER NOT NULL,
  position INTEGER NOT NULL,
  changes BLOB NOT NULL,
  moves BLOB NOT NULL,
  UNIQUE (batch, position)
) STRICT;

ALTER TABLE checkpoints ADD COLUMN parts INTEGER;  -- the batch that has the rest, if there is any
CREATE INDEX checkpoints_by_parts ON checkpoints (parts) WHERE parts IS NOT NULL;
