"""What has been given to pyannoteAI: where a worker and the gateway meet the service halfway."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from lastword.schemas.events import DiarizationAnswered
from lastword.storage import meetings, outbox
from lastword.storage.credentials import hashed
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound

AUDIO_PATH = "/api/pyannoteai/audio.ogg"
WEBHOOK_PATH = "/api/pyannoteai/webhook"


@dataclass(frozen=True)
class Submission:
    remote_id: str
    answered: bool


def assembled_key(meeting_id: str) -> str:
    return f"{meeting_id}/assembled.ogg"


def begin(db: Connection, meeting_id: str, job: str, valid_s: float) -> str:
    """Returns a ticket for the assembled file."""
    ticket = secrets.token_urlsafe()
    db.execute(
        "INSERT INTO submissions VALUES (%s, %s, %s, now() + %s)",
        [hashed(ticket), meeting_id, job, timedelta(seconds=valid_s)],
    )
    return ticket


def accept(db: Connection, ticket: str, remote_id: str) -> None:
    query = "UPDATE submissions SET remote_id = %s WHERE ticket_hash = %s"
    db.execute(query, [remote_id, hashed(ticket)])


def accepted(db: Connection, meeting_id: str, job: str) -> Submission | None:
    """A worker that was taken for dead can leave two. The first to be answered counts."""
    row = db.execute(
        """SELECT remote_id, answered FROM submissions
           WHERE meeting_id = %s AND job = %s AND remote_id IS NOT NULL
           ORDER BY answered DESC, expires_at""",
        [meeting_id, job],
    ).fetchone()
    return Submission(*row) if row else None


def opened_by(db: Connection, ticket: str) -> str:
    """The meeting whose file the ticket opens."""
    for (meeting_id,) in db.execute(
        """SELECT meeting_id FROM submissions JOIN meetings ON id = meeting_id
           WHERE ticket_hash = %s AND expires_at > now()
             AND NOT (answered OR trimmed OR released)""",
        [hashed(ticket)],
    ):
        return str(meeting_id)
    raise NotFound("This address has expired, or never led anywhere.")


def meeting_of(db: Connection, remote_id: str) -> str:
    for (meeting_id,) in db.execute(
        "SELECT meeting_id FROM submissions WHERE remote_id = %s", [remote_id]
    ):
        return str(meeting_id)
    raise NotFound("There is no such job.")


def answer(db: Connection, meeting_id: str, remote_id: str) -> None:
    """The rules hear of it once."""
    meetings.lock(db, meeting_id)
    query = "UPDATE submissions SET answered = true WHERE remote_id = %s AND NOT answered"
    for (job,) in db.execute(f"{query} RETURNING job", [remote_id]).fetchall():
        outbox.add(db, DiarizationAnswered(meeting_id=meeting_id, submission=job))
