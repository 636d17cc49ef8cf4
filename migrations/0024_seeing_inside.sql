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

CREATE TRIGGER past_steps_keep_settings AFTER UPDATE OF agent, roots, cwd ON tasks
WHEN old.agent IS NOT new.agent OR old.roots IS NOT new.roots OR old.cwd IS NOT new.cwd BEGIN
  INSERT INTO past_steps (task, turn_id, subject, kind, body)
  SELECT old.key, id, '', 'settings', json_object('agent', json(old.agent), 'roots', json(old.roots), 'cwd', old.cwd)
  FROM turns WHERE task = old.key ORDER BY key DESC LIMIT 1;
END;
