-- A removed person keeps their row, or their provider would let them straight back in.
CREATE TABLE people (
    id      text PRIMARY KEY,
    name    text NOT NULL,
    email   text, -- Only if the provider has verified it. It is shown, and identifies nobody.
    issuer  text,
    subject text,
    removed boolean NOT NULL DEFAULT false,
    UNIQUE (issuer, subject)
);
INSERT INTO people (id, name) VALUES ('local', 'Administrator'); -- Holds LASTWORD_TOKEN.

-- Sessions, API tokens and sign-in links. Only a hash of each secret is kept.
CREATE TABLE credentials (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    hash       bytea NOT NULL UNIQUE,
    person     text NOT NULL REFERENCES people,
    kind       text NOT NULL CHECK (kind IN ('session', 'token', 'link')),
    name       text NOT NULL,
    stamp      bytea, -- On the administrator's: the LASTWORD_TOKEN that they stand and fall with.
    created_at timestamptz NOT NULL DEFAULT now(),
    used_at    timestamptz,
    expires_at timestamptz NOT NULL
);
CREATE INDEX credentials_by_person ON credentials (person);
CREATE INDEX credentials_by_expiry ON credentials (expires_at);

-- Null for a ticket that was got with LASTWORD_TOKEN itself.
ALTER TABLE tickets ADD credential uuid;

-- Never the meeting's owner.
CREATE TABLE participants (
    meeting_id text NOT NULL REFERENCES meetings ON DELETE CASCADE,
    person     text NOT NULL REFERENCES people,
    role       text NOT NULL CHECK (role IN ('viewer', 'editor')),
    PRIMARY KEY (meeting_id, person)
);
CREATE INDEX participants_by_person ON participants (person);

CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON participants
FOR EACH ROW EXECUTE FUNCTION announce_change();

-- Who may see which meeting, one row for each pair. Whatever reads across meetings joins this.
CREATE VIEW meeting_roles AS
    SELECT id AS meeting_id, owner AS person, 'owner' AS role FROM meetings
    UNION ALL
    SELECT meeting_id, person, role FROM participants;

-- Tell every gateway whose open sockets to check again.
CREATE FUNCTION announce_person() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('changed', OLD.person);
    RETURN NULL;
END $$;

CREATE TRIGGER announce_person AFTER UPDATE OR DELETE ON participants
FOR EACH ROW EXECUTE FUNCTION announce_person();
CREATE TRIGGER announce_person AFTER DELETE ON credentials
FOR EACH ROW EXECUTE FUNCTION announce_person();
