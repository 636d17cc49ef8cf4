-- Scopes of memory, and corrections. Times are microseconds since 1970.

-- A table of src/journal: what a task may do with long-term memory.
ALTER TABLE tasks ADD COLUMN memory_recall INTEGER NOT NULL DEFAULT 1;
ALTER TABLE tasks ADD COLUMN memory_store INTEGER NOT NULL DEFAULT 1;
ALTER TABLE tasks ADD COLUMN memory_scope TEXT NOT NULL DEFAULT '';

-- Tables of src/memory.

-- '' for an unscoped item. The `subject_key` of a scoped fact and the `name_key` of a scoped name start with
-- the scope and a line feed, so that nothing is merged with or replaced by an item of another scope.
ALTER TABLE memory_items ADD COLUMN scope TEXT NOT NULL DEFAULT '';
ALTER TABLE memory_items ADD COLUMN corrected_at INTEGER;
CREATE INDEX memory_items_by_scope ON memory_items (scope, kind) WHERE scope != '';

DROP VIEW memory_live;
CREATE VIEW memory_live AS
  SELECT key, id, kind, text, scope FROM memory_items
  WHERE NOT set_aside AND stage NOT IN (SELECT key FROM memory_open_stages);

-- When the owner corrected something that the episode says.
ALTER TABLE memory_episodes ADD COLUMN outdated_at INTEGER;

CREATE INDEX memory_facts_by_start ON memory_facts (subject_key, attribute_key, valid_from) WHERE attribute_key != '';
CREATE INDEX memory_facts_by_successor ON memory_facts (subject_key, attribute_key, replaced_by)
  WHERE replaced_by IS NOT NULL;
