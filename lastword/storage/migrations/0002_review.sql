ALTER TABLE meetings
    ADD speakers_hint        integer,                        -- How many people spoke, if known.
    ADD speakers_confirmed   boolean NOT NULL DEFAULT false,
    ADD minutes_request      integer NOT NULL DEFAULT 0,     -- Counts Regenerate.
    ADD minutes_language     text,
    ADD minutes_instructions text,
    ADD confirmed_at         timestamptz;                    -- Edits after it are in `changes`.

-- A merged speaker keeps its row, since minutes may still refer to it.
CREATE TABLE speakers (
    meeting_id  text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    id          text NOT NULL,
    name        text,
    merged_into text,
    PRIMARY KEY (meeting_id, id)
);

ALTER TABLE segments
    ADD speaker text,
    ADD edited  boolean NOT NULL DEFAULT false,
    -- Deferred, since erasing a meeting can reach its speakers before its segments.
    ADD FOREIGN KEY (meeting_id, speaker) REFERENCES speakers DEFERRABLE INITIALLY DEFERRED;

CREATE TABLE minutes (
    meeting_id text PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
    request    integer NOT NULL,
    source     text NOT NULL,
    language   text NOT NULL,
    edited     boolean NOT NULL DEFAULT false
);

CREATE TABLE minutes_items (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    meeting_id text NOT NULL REFERENCES minutes ON DELETE CASCADE,
    section    text NOT NULL,
    text       text NOT NULL,
    evidence   text[] NOT NULL,
    owner      text,
    due        text,
    edited     boolean NOT NULL
);
CREATE INDEX minutes_items_by_meeting ON minutes_items (meeting_id);

-- The model's answers for the parts of a long meeting, so that a retry does not pay for them again.
CREATE TABLE minutes_parts (
    meeting_id text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    request    integer NOT NULL,
    key        text NOT NULL,
    answer     bytea NOT NULL,
    PRIMARY KEY (meeting_id, request, key)
);

-- What has been edited since the meeting was last confirmed.
CREATE TABLE changes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    meeting_id text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    at         timestamptz NOT NULL DEFAULT now(),
    kind       text NOT NULL,
    subject    text NOT NULL,
    before     text,
    after      text
);
CREATE INDEX changes_by_meeting ON changes (meeting_id);
