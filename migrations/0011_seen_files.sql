-- A table of src/agent: the version of a file that a conversation last read or wrote. A row counts wherever its
-- message is on the conversation's path, so forks and rewinds need no work.
CREATE TABLE seen_files (
  path_digest BLOB NOT NULL,
  message_id TEXT NOT NULL,                    -- the conversation's newest, at the time
  version TEXT NOT NULL,                       -- see sandbox/helper/file_version.hpp
  PRIMARY KEY (path_digest, message_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX seen_files_by_message ON seen_files (message_id);

CREATE TRIGGER seen_files_go_with_their_message AFTER DELETE ON messages BEGIN
  DELETE FROM seen_files
  WHERE message_id = old.id AND NOT EXISTS (SELECT 1 FROM messages WHERE id = old.id);
END;
