"""Tickets: each lets one user into one meeting, once. PostgreSQL's clock decides their age."""

import secrets
from dataclasses import dataclass
from uuid import UUID

from lastword.storage import meetings
from lastword.storage.credentials import hashed
from lastword.storage.database import Connection

LIFETIME_S = 30


@dataclass(frozen=True)
class Holder:
    person: str
    credential: UUID | None
    """The session or API token that the ticket was got with."""


def issue(db: Connection, meeting_id: str, holder: Holder) -> str:
    meetings.lock(db, meeting_id)
    db.execute(
        """DELETE FROM tickets WHERE hash IN (SELECT hash FROM tickets WHERE expires_at < now()
                                              FOR UPDATE SKIP LOCKED)"""
    )
    ticket = secrets.token_urlsafe(32)
    db.execute(
        "INSERT INTO tickets VALUES (%s, %s, %s, now() + make_interval(secs => %s), %s)",
        [hashed(ticket), meeting_id, holder.person, LIFETIME_S, holder.credential],
    )
    return ticket


def spend(db: Connection, meeting_id: str, ticket: str) -> Holder | None:
    """The ticket's holder, if it is good for this meeting. Either way it is good no more."""
    rows = db.execute(
        """DELETE FROM tickets WHERE hash = %s
           RETURNING holder, credential, meeting_id, expires_at > now()""",
        [hashed(ticket)],
    )
    for person, credential, meeting, fresh in rows:
        if fresh and meeting == meeting_id:
            return Holder(person, credential)
    return None
