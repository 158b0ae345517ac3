-- Tell every gateway which meeting changed. PostgreSQL folds a transaction's repeats into one.
CREATE FUNCTION announce_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'meetings' THEN
        PERFORM pg_notify('changed', coalesce(NEW.id, OLD.id));
    ELSE
        PERFORM pg_notify('changed', coalesce(NEW.meeting_id, OLD.meeting_id));
    END IF;
    RETURN NULL;
END $$;

DO $$
DECLARE
    shown text;
BEGIN
    FOREACH shown IN ARRAY
        '{meetings, windows, segments, speakers, minutes, minutes_items, changes}'::text[]
    LOOP
        EXECUTE format('CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON %I
                        FOR EACH ROW EXECUTE FUNCTION announce_change()', shown);
    END LOOP;
END $$;

-- Not the columns that each chunk updates: commits that notify take turns, across all meetings.
CREATE TRIGGER announce AFTER INSERT OR UPDATE OF open, last_seq, upload_problem ON runs
FOR EACH ROW EXECUTE FUNCTION announce_change();

-- The rest is unlogged: it may be lost, and its words should reach no WAL archive or replica.

-- How far a meeting has been captioned. Workers keep nothing themselves, so any can go on from
-- here. Whoever changes a meeting's captions updates this row first, and so takes its lock.
CREATE UNLOGGED TABLE caption_streams (
    meeting_id  text PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
    run         integer NOT NULL DEFAULT -1,
    open_ms     bigint NOT NULL DEFAULT 0,          -- Where the open utterance starts.
    heard_ms    bigint NOT NULL DEFAULT 0,
    spoken      jsonb NOT NULL DEFAULT '{}',        -- Milliseconds of speech in each language.
    turn        bigint NOT NULL DEFAULT 0,          -- Only the latest turn's result is taken.
    taken_at    timestamptz NOT NULL DEFAULT '-infinity',
    taken_until timestamptz NOT NULL DEFAULT '-infinity'
);

CREATE UNLOGGED TABLE watchers (
    id         uuid PRIMARY KEY,
    meeting_id text NOT NULL REFERENCES caption_streams ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX watchers_by_meeting ON watchers (meeting_id);

CREATE UNLOGGED TABLE captions (
    meeting_id text NOT NULL REFERENCES caption_streams ON DELETE CASCADE,
    run        integer NOT NULL,
    start_ms   bigint NOT NULL,
    end_ms     bigint NOT NULL,
    text       text -- Null when a window has taken the first words, until the rest is heard again.
);
CREATE INDEX captions_by_meeting ON captions (meeting_id);

CREATE FUNCTION replace_captions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- A turn under way began without this window, and could put the same words back.
    UPDATE caption_streams SET turn = turn + 1, taken_until = '-infinity'
    WHERE meeting_id = NEW.meeting_id;
    IF FOUND THEN
        DELETE FROM captions
        WHERE meeting_id = NEW.meeting_id AND run = NEW.run AND end_ms <= NEW.end_ms
          AND end_ms > NEW.start_ms;
        UPDATE captions SET start_ms = NEW.end_ms, text = NULL
        WHERE meeting_id = NEW.meeting_id AND run = NEW.run AND start_ms < NEW.end_ms
          AND end_ms > NEW.end_ms;
        PERFORM pg_notify('captions', NEW.meeting_id);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER replace_captions AFTER INSERT ON windows
FOR EACH ROW EXECUTE FUNCTION replace_captions();

-- What no window has replaced by now is in a gap.
CREATE FUNCTION drop_captions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM caption_streams WHERE meeting_id = NEW.id;
    PERFORM pg_notify('captions', NEW.id);
    RETURN NULL;
END $$;

CREATE TRIGGER drop_captions AFTER UPDATE OF released ON meetings
FOR EACH ROW EXECUTE FUNCTION drop_captions();
