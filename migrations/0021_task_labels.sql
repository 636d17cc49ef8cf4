-- Tables of src/journal: what a list of tasks shows, and the branches of a conversation.
ALTER TABLE tasks ADD COLUMN title TEXT;       -- NULL: it is taken from the first message when it is read
ALTER TABLE tasks ADD COLUMN metadata TEXT;    -- JSON: an object of strings
ALTER TABLE messages ADD COLUMN usage TEXT;    -- JSON: of a reply's model call
CREATE INDEX first_messages ON messages (task) WHERE parent IS NULL;

-- The conversations that edits and retries have left.
CREATE TABLE branches (
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  turn INTEGER NOT NULL,                       -- the edit or retry
  leaf INTEGER NOT NULL,                       -- where the conversation ended before it
  start INTEGER,                               -- the message that it went on from
  PRIMARY KEY (task, turn)
) STRICT, WITHOUT ROWID;

-- A message that does not follow the one written before it began a branch, unless a rewind came between them.
INSERT OR IGNORE INTO branches
SELECT task, turn, previous, parent
FROM (SELECT task, turn, parent, lag(key) OVER (PARTITION BY task ORDER BY key) AS previous FROM messages) AS step
WHERE previous IS NOT NULL AND parent IS NOT previous
  AND NOT EXISTS (SELECT 1 FROM rewinds WHERE rewinds.task = step.task AND last_message = previous);
