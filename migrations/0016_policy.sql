-- The table of src/permissions: rules that were stored through the API, or by remembering an answer.
CREATE TABLE permission_rules (
  key INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  task INTEGER REFERENCES tasks ON DELETE CASCADE, -- NULL for every task
  task_id TEXT,
  effect TEXT NOT NULL,
  rule TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX permission_rules_by_task ON permission_rules (task);

-- The table of src/vault.
CREATE TABLE secrets (
  name TEXT PRIMARY KEY,
  hosts TEXT NOT NULL,                         -- JSON: a list
  sealed TEXT NOT NULL,                        -- a Fernet token of the value
  updated_at INTEGER NOT NULL
) STRICT;
