-- A no, and a yes to something destructive, are remembered only until the user's next message.
ALTER TABLE answers ADD COLUMN until_next_message INTEGER NOT NULL DEFAULT 0;
UPDATE answers SET until_next_message = 1 WHERE NOT granted AND operation_digest IS NOT NULL;

CREATE INDEX answers_by_operation ON answers (operation_digest, task) WHERE operation_digest IS NOT NULL;
