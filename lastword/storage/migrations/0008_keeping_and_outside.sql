ALTER TABLE meetings
    ADD keep_audio_s double precision,               -- How long after End it may be listened to.
    ADD trimmed      boolean NOT NULL DEFAULT false; -- No more transcripts, but the chunks stay.

-- Commands repeat, and a receiver should not hear of that.
CREATE TABLE delivered_webhooks (
    meeting_id text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    job        text NOT NULL,
    PRIMARY KEY (meeting_id, job)
);

-- Each attempt to give the assembled file to pyannoteAI.
CREATE TABLE submissions (
    ticket_hash bytea PRIMARY KEY, -- The ticket opens that file until it expires or is answered.
    meeting_id  text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    job         text NOT NULL,
    expires_at  timestamptz NOT NULL,
    remote_id   text UNIQUE,       -- The service's name for it, once it has taken it on.
    answered    boolean NOT NULL DEFAULT false
);
CREATE INDEX submissions_by_meeting ON submissions (meeting_id);
