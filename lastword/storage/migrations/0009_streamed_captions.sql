-- A stream to an outside service lasts longer than a turn, so one worker holds its meeting.
ALTER TABLE caption_streams
    ADD holder     uuid,
    ADD held_until timestamptz NOT NULL DEFAULT '-infinity';

-- [start_ms, end_ms, text] for each word, if the source times them well enough to cut between.
ALTER TABLE captions ADD words jsonb NOT NULL DEFAULT '[]';

CREATE OR REPLACE FUNCTION replace_captions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- A turn under way began without this window, and could put the same words back.
    UPDATE caption_streams SET turn = turn + 1, taken_until = '-infinity'
    WHERE meeting_id = NEW.meeting_id;
    IF FOUND THEN
        DELETE FROM captions
        WHERE meeting_id = NEW.meeting_id AND run = NEW.run AND end_ms <= NEW.end_ms
          AND end_ms > NEW.start_ms;
        UPDATE captions SET (start_ms, text) = (
            SELECT greatest(NEW.end_ms, min((word ->> 0)::bigint)),
                   ltrim(string_agg(word ->> 2, '' ORDER BY place))
            FROM jsonb_array_elements(words) WITH ORDINALITY AS each (word, place)
            WHERE (word ->> 0)::bigint + (word ->> 1)::bigint >= 2 * NEW.end_ms)
        WHERE meeting_id = NEW.meeting_id AND run = NEW.run AND start_ms < NEW.end_ms
          AND end_ms > NEW.end_ms;
        PERFORM pg_notify('captions', NEW.meeting_id);
    END IF;
    RETURN NULL;
END $$;

-- Audio that is kept for listening is captioned no more.
DROP TRIGGER drop_captions ON meetings;
CREATE TRIGGER drop_captions AFTER UPDATE OF released, trimmed ON meetings
FOR EACH ROW EXECUTE FUNCTION drop_captions();
