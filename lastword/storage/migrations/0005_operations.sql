-- PostgreSQL's own note of when a meeting ended, which holds even if the stream processor forgets.
ALTER TABLE meetings ADD ended_at timestamptz;
UPDATE meetings SET ended_at = now() WHERE ended AND NOT released;
CREATE INDEX meetings_with_audio ON meetings (id) WHERE NOT released;

CREATE FUNCTION note_end() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.ended_at := now();
    RETURN NEW;
END $$;

CREATE TRIGGER note_end BEFORE UPDATE OF ended ON meetings
FOR EACH ROW WHEN (NEW.ended AND NOT OLD.ended) EXECUTE FUNCTION note_end();

-- One row: when a sweep last got to its end, and how many meetings' audio all sweeps have deleted.
CREATE TABLE sweep (finished_at timestamptz NOT NULL, deleted bigint NOT NULL);
INSERT INTO sweep VALUES (now(), 0);

-- Audio that the last sweep found and could not delete.
CREATE TABLE strays (
    meeting_id text PRIMARY KEY,
    kind       text NOT NULL,
    found_at   timestamptz NOT NULL DEFAULT now()
);

-- What each meeting adds to the metrics. It holds only numbers and outlives an erasure, since
-- Prometheus takes a counter that falls for one that has started again from zero.
CREATE TABLE tallies (
    meeting_id         text PRIMARY KEY,
    is_upload          boolean NOT NULL,
    retries            integer NOT NULL,
    reclaims           integer NOT NULL,
    transcript_ms      bigint, -- From End.
    deletion_ms        bigint, -- From End.
    audio_missing_ms   bigint, -- The gaps, by cause. Null until they have been measured.
    not_transcribed_ms bigint
);
CREATE INDEX tallies_to_measure ON tallies (meeting_id)
WHERE deletion_ms IS NOT NULL AND audio_missing_ms IS NULL;
