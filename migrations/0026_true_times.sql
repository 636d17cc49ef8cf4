-- Tables of src/journal. Event ids never go back, so after a clock has been ahead they no longer tell the time.
ALTER TABLE tasks ADD COLUMN updated_at INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET updated_at = settled_event_id;

ALTER TABLE turns ADD COLUMN ended_at INTEGER; -- NULL while the turn is open, and once its events have expired
UPDATE turns SET ended_at = last_event_id WHERE NOT expired;
CREATE INDEX turns_by_expiry ON turns (ended_at) WHERE ended_at IS NOT NULL;
