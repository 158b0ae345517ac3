"""Tickets: each lets one user into one meeting, once. PostgreSQL's clock decides their age."""

import hashlib
import secrets

from lastword.storage import meetings
from lastword.storage.database import Connection

LIFETIME_S = 30


def issue(db: Connection, meeting_id: str, user: str) -> str:
    meetings.lock(db, meeting_id)
    db.execute(
        """DELETE FROM tickets WHERE hash IN (SELECT hash FROM tickets WHERE expires_at < now()
                                              FOR UPDATE SKIP LOCKED)"""
    )
    ticket = secrets.token_urlsafe(32)
    db.execute(
        "INSERT INTO tickets VALUES (%s, %s, %s, now() + make_interval(secs => %s))",
        [_hash(ticket), meeting_id, user, LIFETIME_S],
    )
    return ticket


def spend(db: Connection, meeting_id: str, ticket: str) -> str | None:
    """The ticket's holder, if it is good for this meeting. Either way it is good no more."""
    rows = db.execute(
        "DELETE FROM tickets WHERE hash = %s RETURNING holder, meeting_id, expires_at > now()",
        [_hash(ticket)],
    )
    return next((user for user, meeting, fresh in rows if fresh and meeting == meeting_id), None)


def _hash(ticket: str) -> bytes:
    return hashlib.sha256(ticket.encode()).digest()
