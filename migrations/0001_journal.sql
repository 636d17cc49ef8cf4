-- Tables of src/journal. Times and event ids are microseconds since 1970.

CREATE TABLE tasks (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  agent TEXT NOT NULL,                         -- JSON: a catalog name or a definition
  root INTEGER REFERENCES tasks ON DELETE CASCADE, -- set for a sub-agent, which lasts for one turn of that task
  soul TEXT,                                   -- as the task's system prompt has it
  leaf INTEGER,                                -- the message at which the conversation ends
  created_at INTEGER NOT NULL,
  settled_event_id INTEGER NOT NULL DEFAULT 0, -- the last event that the stored messages reflect
  expired_event_id INTEGER NOT NULL DEFAULT 0, -- events up to this one are no longer kept
  input_tokens INTEGER NOT NULL DEFAULT 0,
  output_tokens INTEGER NOT NULL DEFAULT 0,
  cache_hit_tokens INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL DEFAULT 0                      -- NULL once a price was unknown
) STRICT;
CREATE INDEX tasks_by_root ON tasks (root) WHERE root IS NOT NULL;
CREATE INDEX tasks_by_activity ON tasks (settled_event_id);

CREATE TABLE turns (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  options TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  idempotency_key TEXT,
  request_digest TEXT NOT NULL,
  start_cursor INTEGER NOT NULL,               -- its events have ids above this
  last_event_id INTEGER,                       -- NULL while the turn is open
  end_unseen INTEGER NOT NULL DEFAULT 0,       -- it was resumed, and no client has been sent its end
  expired INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX turns_by_task ON turns (task);
CREATE INDEX turns_by_idempotency_key ON turns (task, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX turns_by_end ON turns (last_event_id) WHERE NOT expired;

-- A tree: a task's conversation is the path from a root to its leaf.
CREATE TABLE messages (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  turn INTEGER NOT NULL,
  parent INTEGER,
  position INTEGER NOT NULL,                   -- how many messages precede it on its path
  role TEXT NOT NULL,
  origin TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  context_tokens INTEGER NOT NULL,             -- of a reply: its model call's input and output
  context_view TEXT,                           -- JSON: how the model sees the history from here on
  content TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_turn ON messages (task, turn);
CREATE INDEX messages_by_id ON messages (id);

-- The tasks in which an item of memory was shown.
CREATE TABLE recalls (
  item_id TEXT NOT NULL,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  PRIMARY KEY (item_id, task)
) STRICT, WITHOUT ROWID;
CREATE INDEX recalls_by_task ON recalls (task);

CREATE TABLE media (
  digest TEXT PRIMARY KEY,
  base64 TEXT NOT NULL
) STRICT;

CREATE TABLE media_uses (
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  digest TEXT NOT NULL,
  PRIMARY KEY (task, digest)
) STRICT, WITHOUT ROWID;

-- The steps of open turns.
CREATE TABLE records (
  key INTEGER PRIMARY KEY,
  turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
  body TEXT NOT NULL
) STRICT;
CREATE INDEX records_by_turn ON records (turn);

-- Fingerprints of what was forgotten while a turn was open.
CREATE TABLE pending_erasures (
  turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
  fingerprint INTEGER NOT NULL,
  PRIMARY KEY (turn, fingerprint)
) STRICT, WITHOUT ROWID;

-- Requests that a person answered.
CREATE TABLE answers (
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  request_id TEXT NOT NULL,
  operation_digest TEXT,                       -- set if the answer is to be remembered
  granted INTEGER NOT NULL,
  PRIMARY KEY (task, request_id)
) STRICT, WITHOUT ROWID;

-- One row per commit, holding its events.
CREATE TABLE events (
  last_id INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  frames TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_task ON events (task);

-- No event id above the ceiling is handed out before a higher ceiling is on the disk.
CREATE TABLE event_id_lease (
  ceiling INTEGER NOT NULL,
  boot_id TEXT NOT NULL
) STRICT;
INSERT INTO event_id_lease VALUES (0, '');
