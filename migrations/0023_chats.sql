-- Tables of src/journal: what the Engine knows about chat clients, which send the whole conversation each time.

-- The messages that a client's ids stand for. An id that was edited has several.
CREATE TABLE chat_messages (
  task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  client_key TEXT NOT NULL,                    -- a digest of the client's id
  message INTEGER NOT NULL,
  digest TEXT NOT NULL,                        -- of the content that the client sent
  PRIMARY KEY (task, client_key, message)
) STRICT, WITHOUT ROWID;

-- The turns that a chat client started.
CREATE TABLE chat_turns (
  turn INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
  message INTEGER NOT NULL,                    -- the user's message that it answers
  delivered_event_id INTEGER NOT NULL DEFAULT 0 -- the last event at which a response ended and was sent whole
) STRICT;
CREATE INDEX chat_turns_by_message ON chat_turns (message);

-- How much of a task a client has been given as history, or has brought itself.
CREATE TABLE chat_histories (
  task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  last_message INTEGER NOT NULL,
  last_event_id INTEGER NOT NULL
) STRICT;

CREATE INDEX turns_by_id ON turns (task, id);

-- Until now, an AG-UI client's message was known only as the idempotency key of its turn. Nothing says whether that
-- turn's end was delivered, so it counts as delivered only once its events can no longer be sent.
INSERT INTO chat_turns
SELECT turns.key, min(messages.key), iif(expired, coalesce(last_event_id, 0), 0)
FROM turns JOIN messages ON messages.task = turns.task AND messages.turn = turns.key AND role = 'user'
WHERE idempotency_key GLOB 'msg-*' AND length(idempotency_key) = 28
GROUP BY turns.key;

INSERT INTO chat_messages
SELECT task, idempotency_key, message, request_digest FROM chat_turns JOIN turns ON turns.key = turn;
