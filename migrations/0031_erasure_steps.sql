-- Work on memory that takes several commits, and that a start finishes after a crash.

-- Tables of src/recall.

-- What is left of the erasure that is under way. See recall/forgetting/steps.hpp.
CREATE TABLE erasure_steps (
  key INTEGER PRIMARY KEY,
  body TEXT NOT NULL
) STRICT;

-- The corrections that have yet to reach all that rested on the old text.
CREATE TABLE unfinished_corrections (
  item INTEGER PRIMARY KEY REFERENCES memory_items ON DELETE CASCADE,
  body TEXT NOT NULL                           -- JSON: see recall/corrections/follow_up.hpp
) STRICT;

-- Tables of src/memory.

-- Set once all of an erasure's steps are stored. Until then they are not taken.
ALTER TABLE memory_state ADD COLUMN is_erasing INTEGER NOT NULL DEFAULT 0;
-- The stage of an import that is visible, and whose facts have yet to be fitted in among the others.
ALTER TABLE memory_state ADD COLUMN unsettled_stage INTEGER;

CREATE INDEX memory_facts_by_confirmation ON memory_facts (confirmed_at);

-- Now and then a write merges a fixed number of the keyword index's pages. Smaller pages keep that short.
INSERT INTO memory_keywords (memory_keywords, rank) VALUES ('pgsz', 1000);

-- A table of src/permissions: the key of the task in which an answer stored the rule.
ALTER TABLE permission_rules ADD COLUMN answered_in INTEGER;

CREATE TRIGGER task_tokens_end_with_their_id AFTER UPDATE OF id ON tasks BEGIN
  DELETE FROM task_tokens WHERE task_id = old.id;
END;
