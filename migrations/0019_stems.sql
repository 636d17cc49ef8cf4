-- Items are now also filed under their stems. Those up to this key have yet to be, which is done in the background.
ALTER TABLE memory_state ADD COLUMN reindex_from INTEGER NOT NULL DEFAULT 0;
UPDATE memory_state SET reindex_from = (SELECT coalesce(max(key), 0) FROM memory_items);
