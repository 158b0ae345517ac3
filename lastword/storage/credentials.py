"""Sessions, API tokens and sign-in links. PostgreSQL's clock decides their age.

The administrator's are stamped with the installation's token, so that changing it ends them all.
"""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from uuid import UUID

from pydantic import TypeAdapter

from lastword.storage import people
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.participants import Role
from lastword.storage.people import ADMINISTRATOR
from lastword.storage.rows import fetch

_GOOD = "expires_at > now() AND (stamp IS NULL OR stamp = %(stamp)s)"


class Kind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    LINK = "link"


@dataclass(frozen=True)
class CredentialRow:
    id: UUID
    name: str
    created_at: datetime
    used_at: datetime | None
    expires_at: datetime


@dataclass(frozen=True)
class Caller:
    """With no credential and no kind, the holder of the installation's token."""

    person: str
    credential: UUID | None
    kind: Kind | None
    role: Role | None
    """In the meeting that was asked about."""


_ROWS = TypeAdapter(list[CredentialRow])


def hashed(secret: str) -> bytes:
    """Secrets are 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).digest()


class Credentials:
    def __init__(self, installation_token: str) -> None:
        self._stamp = hashed(installation_token)[:8]

    def issue(
        self, db: Connection, person: str, kind: Kind, lifetime: timedelta, name: str = ""
    ) -> tuple[str, CredentialRow]:
        people.require_present(db, person)
        db.execute(
            """DELETE FROM credentials WHERE id IN (
                   SELECT id FROM credentials WHERE expires_at < now() FOR UPDATE SKIP LOCKED)"""
        )
        secret = f"lastword_{kind}_{secrets.token_urlsafe(32)}"  # The prefix is for leak scanners.
        stamp = self._stamp if person == ADMINISTRATOR else None
        query = """INSERT INTO credentials (hash, person, kind, name, stamp, expires_at)
                   VALUES (%s, %s, %s, %s, %s, now() + %s) RETURNING *"""
        (row,) = fetch(db, _ROWS, query, [hashed(secret), person, kind, name, stamp, lifetime])
        return secret, row

    def holder(
        self, db: Connection, kind: Kind, secret: str, meeting_id: str | None = None
    ) -> Caller | None:
        """One query, since every chunk comes this way. A use is noted once an hour at most."""
        rows = db.execute(
            f"""SELECT id, person, coalesce(used_at < now() - interval '1 hour', true),
                       (SELECT role FROM meeting_roles
                        WHERE meeting_id = %(meeting_id)s AND person = credentials.person)
                FROM credentials WHERE hash = %(hash)s AND kind = %(kind)s AND {_GOOD}""",
            {"hash": hashed(secret), "kind": kind, "meeting_id": meeting_id, "stamp": self._stamp},
        )
        for credential, person, long_unused, role in rows:
            if long_unused:
                db.execute("UPDATE credentials SET used_at = now() WHERE id = %s", [credential])
            return Caller(person, credential, kind, role and Role(role))
        return None

    def is_good(self, db: Connection, credential: UUID) -> bool:
        query = f"SELECT FROM credentials WHERE id = %(id)s AND {_GOOD}"
        return bool(db.execute(query, {"id": credential, "stamp": self._stamp}).rowcount)

    def spend(self, db: Connection, kind: Kind, secret: str) -> str | None:
        """Its holder, if it was good. It is good no more."""
        rows = db.execute(
            f"""DELETE FROM credentials WHERE hash = %(hash)s AND kind = %(kind)s AND {_GOOD}
                RETURNING person""",
            {"hash": hashed(secret), "kind": kind, "stamp": self._stamp},
        )
        return next((person for (person,) in rows), None)

    def tokens_of(self, db: Connection, person: str) -> list[CredentialRow]:
        query = f"""SELECT * FROM credentials WHERE person = %(person)s AND kind = 'token'
                    AND {_GOOD} ORDER BY created_at DESC"""
        return fetch(db, _ROWS, query, {"person": person, "stamp": self._stamp})

    def revoke_token(self, db: Connection, person: str, token: UUID) -> None:
        query = "DELETE FROM credentials WHERE id = %s AND person = %s AND kind = 'token'"
        if not db.execute(query, [token, person]).rowcount:
            raise NotFound("You have no such token.")

    def revoke_all(self, db: Connection, person: str, *kinds: Kind) -> None:
        query = "DELETE FROM credentials WHERE person = %s AND kind = ANY(%s)"
        db.execute(query, [person, [kind.value for kind in kinds]])
