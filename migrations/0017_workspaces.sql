-- Tables of src/journal: the folders that a request chose for its task.
ALTER TABLE tasks ADD COLUMN roots TEXT;       -- JSON: a list. NULL stands for ALLOWED_ROOTS.
ALTER TABLE tasks ADD COLUMN cwd TEXT;         -- NULL stands for the first root.
