-- Names and jargon for the recogniser. The row with no meeting is the installation's.
CREATE TABLE vocabularies (
    meeting_id text UNIQUE REFERENCES meetings ON DELETE CASCADE,
    terms      text[] NOT NULL
);
INSERT INTO vocabularies VALUES (NULL, '{}');

-- Made by storage/matching.py, since what PostgreSQL takes for a letter depends on its locale.
-- Setup then makes those of the lines that have none.
ALTER TABLE segments ADD search_keys integer[];
CREATE INDEX segments_without_keys ON segments (meeting_id, id) WHERE search_keys IS NULL;

-- With the meeting in it, one meeting's lines are found without reading a common word's whole list.
-- The meeting comes first because GIN turns to a later column only once the earlier ones match.
-- A search looks up meeting after meeting, and each look-up would read all of a pending list.
CREATE INDEX segments_by_words ON segments USING gin ((ARRAY[meeting_id]), search_keys)
WITH (fastupdate = off);
