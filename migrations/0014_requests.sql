-- What src/journal keeps in order to shape a model's requests.

-- An IANA name. NULL means the Engine's own zone.
ALTER TABLE tasks ADD COLUMN timezone TEXT;

-- How an image is sent to models. Keeping the smaller copy means that every request has the same bytes.
CREATE TABLE prepared_images (
  digest TEXT PRIMARY KEY REFERENCES media ON DELETE CASCADE,
  media_type TEXT NOT NULL,
  base64 TEXT,                                 -- NULL if the original is sent
  note TEXT NOT NULL
) STRICT;
