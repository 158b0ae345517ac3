-- Positions are milliseconds from the start of their run, since a late chunk can lengthen an
-- earlier run. Everything hangs off `meetings` by a foreign key: erasing one row erases all its
-- words, and a job in flight has nothing to attach new ones to.

CREATE TABLE meetings (
    id               text PRIMARY KEY,
    owner            text NOT NULL,
    title            text NOT NULL,
    language         text,
    confirm_speakers boolean NOT NULL,
    created_at       timestamptz NOT NULL DEFAULT now(),
    ended            boolean NOT NULL DEFAULT false, -- No more runs.
    sealed           boolean NOT NULL DEFAULT false, -- No more chunks.
    released         boolean NOT NULL DEFAULT false, -- No more transcripts: the audio may go.
    status           jsonb                           -- The stream processor's latest.
);
CREATE INDEX meetings_by_owner ON meetings (owner, created_at DESC);

-- Tells a meeting that was erased from one that this database has never heard of.
CREATE TABLE erased_meetings (id text PRIMARY KEY);

CREATE TABLE runs (
    meeting_id     text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    run            integer NOT NULL,
    mime_type      text NOT NULL,
    started_at     timestamptz NOT NULL DEFAULT now(),
    open           boolean NOT NULL,
    last_seq       integer,                     -- As named by the recorder.
    highest_seq    integer NOT NULL DEFAULT -1, -- As stored.
    duration_ms    bigint NOT NULL DEFAULT 0,
    upload_key     text,
    upload_problem text,
    PRIMARY KEY (meeting_id, run)
);
CREATE UNIQUE INDEX one_open_run ON runs (meeting_id) WHERE open;

-- The index of the object store. It outlives the audio, so that a repeated chunk is recognised.
CREATE TABLE chunks (
    meeting_id text NOT NULL,
    run        integer NOT NULL,
    seq        integer NOT NULL,
    checksum   text NOT NULL,
    examined   boolean NOT NULL, -- False until the run's header is there to place it with.
    start_ms   bigint,
    end_ms     bigint,
    PRIMARY KEY (meeting_id, run, seq),
    FOREIGN KEY (meeting_id, run) REFERENCES runs ON DELETE CASCADE
);
CREATE INDEX chunks_by_start ON chunks (meeting_id, run, start_ms);

-- Where a window really starts, and so where the one before it ends.
CREATE TABLE cuts (
    meeting_id text NOT NULL,
    run        integer NOT NULL,
    window_no  integer NOT NULL,
    cut_ms     bigint NOT NULL,
    PRIMARY KEY (meeting_id, run, window_no),
    FOREIGN KEY (meeting_id, run) REFERENCES runs ON DELETE CASCADE
);

CREATE TABLE windows (
    meeting_id text NOT NULL,
    run        integer NOT NULL,
    window_no  integer NOT NULL,
    revision   integer NOT NULL,
    start_ms   bigint NOT NULL,
    end_ms     bigint NOT NULL,
    gaps       jsonb NOT NULL,
    PRIMARY KEY (meeting_id, run, window_no),
    FOREIGN KEY (meeting_id, run) REFERENCES runs ON DELETE CASCADE
);

CREATE TABLE segments (
    meeting_id text NOT NULL,
    id         text NOT NULL,
    run        integer NOT NULL,
    window_no  integer NOT NULL,
    start_ms   bigint NOT NULL,
    end_ms     bigint NOT NULL,
    language   text NOT NULL,
    text       text NOT NULL,
    words      jsonb NOT NULL, -- [start_ms, end_ms, text] for each word.
    PRIMARY KEY (meeting_id, id),
    FOREIGN KEY (meeting_id, run, window_no) REFERENCES windows ON DELETE CASCADE
);
CREATE INDEX segments_by_window ON segments (meeting_id, run, window_no);

-- Events that PostgreSQL has accepted and Kafka has yet to.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    meeting_id text NOT NULL,
    event      bytea NOT NULL
);
CREATE INDEX outbox_by_meeting ON outbox (meeting_id);
