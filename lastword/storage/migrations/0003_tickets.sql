-- A ticket opens one WebSocket, on any gateway. Only its hash is kept.
CREATE TABLE tickets (
    hash       bytea PRIMARY KEY,
    meeting_id text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    holder     text NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);
