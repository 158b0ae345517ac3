-- Names and jargon for the recogniser. The row with no meeting is the installation's.
CREATE TABLE vocabularies (
    meeting_id text UNIQUE REFERENCES meetings ON DELETE CASCADE,
    terms      text[] NOT NULL
);
INSERT INTO vocabularies VALUES (NULL, '{}');

-- Made by storage/matching.py, since what PostgreSQL takes for a letter depends on its locale.
ALTER TABLE segments ADD search_keys integer[];

-- With the meeting in it, one meeting's lines are found without reading a common word's whole list.
-- A search looks up meeting after meeting, and each look-up would read all of a pending list.
CREATE INDEX segments_by_words ON segments USING gin (search_keys, (ARRAY[meeting_id]))
WITH (fastupdate = off);
