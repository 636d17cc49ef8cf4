-- Times are microseconds since 1970.

-- The table of src/observability/traces: the spans that no collector has yet.
CREATE TABLE unsent_spans (
  id TEXT PRIMARY KEY,
  trace_id TEXT NOT NULL,
  task INTEGER REFERENCES tasks ON DELETE SET NULL,
  resumes INTEGER NOT NULL,                    -- its work goes on after a restart
  started_at INTEGER NOT NULL,
  ended_at INTEGER,
  position INTEGER,                            -- in the order of sending; NULL until it has ended
  body TEXT NOT NULL                           -- JSON: names, codes and numbers
) STRICT;
CREATE INDEX unsent_spans_by_position ON unsent_spans (position);
CREATE INDEX unsent_spans_by_task ON unsent_spans (task, position);

-- A table of src/journal: what a recording of a task needs, and its messages do not say. See past_steps.hpp.
CREATE TABLE past_steps (
  key INTEGER PRIMARY KEY,
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  turn_id TEXT NOT NULL,                       -- of a turn of the task, or of one of its sub-agents
  subject TEXT NOT NULL,
  kind TEXT NOT NULL,
  body TEXT                                    -- JSON. NULL once an erasure has taken it.
) STRICT;
CREATE INDEX past_steps_by_task ON past_steps (task);

CREATE VIEW task_settings AS
  SELECT key, json_object('agent', json(agent), 'roots', json(roots), 'cwd', cwd,
                          'memory', json_object('recall', memory_recall, 'store', memory_store, 'scope', memory_scope)) AS body
  FROM tasks;

CREATE TRIGGER past_steps_keep_settings
BEFORE UPDATE OF agent, roots, cwd, memory_recall, memory_store, memory_scope ON tasks
WHEN (old.agent, old.roots, old.cwd, old.memory_recall, old.memory_store, old.memory_scope)
  IS NOT (new.agent, new.roots, new.cwd, new.memory_recall, new.memory_store, new.memory_scope) BEGIN
  INSERT INTO past_steps (task, turn_id, subject, kind, body)
  SELECT old.key, id, '', 'settings', (SELECT body FROM task_settings WHERE task_settings.key = old.key)
  FROM turns WHERE task = old.key ORDER BY key DESC LIMIT 1;
END;
