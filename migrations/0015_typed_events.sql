-- A commit's events were stored as server-sent events, in which a delta that went on from the one before it was cut
-- down to `+"text"}`. They become the JSON that journal/event_json.hpp describes.
ALTER TABLE events RENAME COLUMN frames TO body;

-- A line break occurs only between the fields of a frame, so replacing them makes a list of [type, id, data] after
-- one empty element.
UPDATE events SET body = '[[' || replace(replace(replace(replace(replace(char(10, 10) || body,
  char(10, 10) || 'event: ', '],["'),
  char(10, 10) || '+', '],["+",0,{"text":'),
  char(10, 10), ']]'),
  char(10) || 'id: ', '",'),
  char(10) || 'data: ', ',');

UPDATE events SET body = json_object(
  'turn_id', body ->> '$[1][2].turn_id',
  'timestamp', body ->> '$[1][2].timestamp',
  'events', json('[' || (
    SELECT group_concat(iif(value ->> 0 = '+', value -> '$[2].text',
                            json_remove(value -> 2, '$.task_id', '$.turn_id', '$.timestamp')))
    FROM json_each(body) WHERE key > 0) || ']'));
