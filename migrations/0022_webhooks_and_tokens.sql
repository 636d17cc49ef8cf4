-- Tables of src/webhooks.
CREATE TABLE webhooks (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  url TEXT NOT NULL,
  events TEXT NOT NULL,                        -- JSON: a list of types, which is empty for all of them
  sealed TEXT NOT NULL,                        -- a Fernet token of the secret
  created_at INTEGER NOT NULL,
  disabled INTEGER NOT NULL DEFAULT 0,         -- the receiver has answered 410
  delivered INTEGER NOT NULL DEFAULT 0,
  given_up INTEGER NOT NULL DEFAULT 0,
  last_delivered_at INTEGER,
  last_error TEXT                              -- NULL unless the last attempt failed
) STRICT;

-- The outbox. A row goes once it is delivered or given up.
CREATE TABLE webhook_deliveries (
  key INTEGER PRIMARY KEY AUTOINCREMENT,
  webhook INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  id TEXT NOT NULL,
  body TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  attempts INTEGER NOT NULL DEFAULT 0,
  last_error TEXT
) STRICT;
CREATE INDEX webhook_deliveries_by_age ON webhook_deliveries (webhook);
CREATE INDEX webhook_deliveries_by_due_time ON webhook_deliveries (webhook, due_at);

-- Jobs whose end has yet to be announced. Those that a start finds here ended with the process before.
CREATE TABLE webhook_jobs (
  job_id TEXT PRIMARY KEY,
  task_id TEXT NOT NULL                        -- empty outside a task
) STRICT, WITHOUT ROWID;

-- The tokens of src/server. A token names its task by id, since the task need not exist yet.
CREATE TABLE task_tokens (
  digest BLOB PRIMARY KEY,                     -- of the token together with the API key that made it
  task_id TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  sealed TEXT NOT NULL                         -- its scopes and settings, which only the token itself decrypts
) STRICT;
CREATE INDEX task_tokens_by_task ON task_tokens (task_id);
CREATE INDEX task_tokens_by_expiry ON task_tokens (expires_at);

-- A later task with the same id is another task.
CREATE TRIGGER task_tokens_end_with_task AFTER DELETE ON tasks BEGIN
  DELETE FROM task_tokens WHERE task_id = old.id;
END;

ALTER TABLE turns ADD COLUMN by_token INTEGER NOT NULL DEFAULT 0;
