-- Tables of src/memory: a vector for each passage of an item, and the vectors of its words.

-- How widely the model's cosines vary among unrelated texts. It is 0 until the reference texts are embedded.
ALTER TABLE memory_vector_indexes ADD COLUMN spread REAL NOT NULL DEFAULT 0;

-- The vectors of data/reference-texts.txt, which stand in for a store that is still small.
CREATE TABLE memory_reference_vectors (
  vector_index INTEGER NOT NULL REFERENCES memory_vector_indexes ON DELETE CASCADE,
  vector BLOB NOT NULL,
  word_signs BLOB NOT NULL
) STRICT;

ALTER TABLE memory_vectors RENAME TO memory_whole_vectors;

CREATE TABLE memory_vectors (
  key INTEGER PRIMARY KEY,
  item INTEGER NOT NULL REFERENCES memory_items ON DELETE CASCADE,
  vector_index INTEGER NOT NULL,
  -- The item's store and scope as one number, which the table of signs has in its column `store`.
  section INTEGER NOT NULL,
  -- An item's passages are numbered from 0. Each starts where the one before it ends, counted in bytes.
  passage INTEGER NOT NULL,
  starts_at INTEGER NOT NULL,
  ends_at INTEGER NOT NULL,
  -- Empty if the embedder refused the passage.
  vector BLOB NOT NULL,
  UNIQUE (item, vector_index, passage)
) STRICT;

-- A short item is one passage, so its vector stays. That of a long one ends at 0, and serves until the item
-- has been embedded again.
INSERT INTO memory_vectors
  SELECT NULL, item, vector_index, store, 0, 0,
         iif(length(CAST(text AS BLOB)) <= 500, length(CAST(text AS BLOB)), 0), vector
  FROM memory_whole_vectors JOIN memory_items ON key = item;
DROP TABLE memory_whole_vectors;
UPDATE memory_vector_indexes SET filled_to = coalesce(
  (SELECT min(item) - 1 FROM memory_vectors WHERE vector_index = memory_vector_indexes.key AND ends_at = 0), filled_to);

-- The last column shuffles the items, so that the first rows of a section are a fair sample of it.
CREATE INDEX memory_vectors_by_section ON memory_vectors (vector_index, section, passage, item * 2654435761 % 4294967296);

-- The sign bits of the vector of each content word in a passage, one word after another.
CREATE TABLE memory_word_vectors (
  passage_key INTEGER PRIMARY KEY REFERENCES memory_vectors ON DELETE CASCADE,
  signs BLOB NOT NULL
) STRICT;
