"""Confirmation is not a lock: an edit after it returns the meeting to review, and is listed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import TypeAdapter

from lastword.schemas.events import MeetingConfirmed, MeetingEdited, SpeakersConfirmed
from lastword.schemas.vocabulary import ChangeKind
from lastword.storage import outbox
from lastword.storage.database import Connection
from lastword.storage.meetings import MeetingRow
from lastword.storage.rows import fetch


@dataclass(frozen=True)
class Change:
    """`subject` is the id of the speaker, segment or item."""

    at: datetime
    kind: ChangeKind
    subject: str
    before: str | None
    after: str | None


_CHANGES = TypeAdapter(list[Change])


def confirm_speakers(db: Connection, meeting_id: str) -> None:
    db.execute("UPDATE meetings SET speakers_confirmed = true WHERE id = %s", [meeting_id])
    outbox.add(db, SpeakersConfirmed(meeting_id=meeting_id))


def confirm(db: Connection, meeting_id: str) -> None:
    db.execute("DELETE FROM changes WHERE meeting_id = %s", [meeting_id])
    db.execute("UPDATE meetings SET confirmed_at = now() WHERE id = %s", [meeting_id])
    outbox.add(db, MeetingConfirmed(meeting_id=meeting_id))


def note(
    db: Connection,
    meeting: MeetingRow,
    kind: ChangeKind,
    subject: str,
    before: str | None,
    after: str | None,
) -> None:
    note_all(db, meeting, kind, [(subject, before, after)])


def note_all(
    db: Connection,
    meeting: MeetingRow,
    kind: ChangeKind,
    edits: Sequence[tuple[str, str | None, str | None]],
) -> None:
    """Each edit is its subject, and what stood before and after."""
    if meeting.confirmed_at is None or not edits:
        return
    db.cursor().executemany(
        """INSERT INTO changes (meeting_id, kind, subject, before, after)
           VALUES (%s, %s, %s, %s, %s)""",
        [(meeting.id, kind, *edit) for edit in edits],
    )
    outbox.add(db, MeetingEdited(meeting_id=meeting.id))


def changes(db: Connection, meeting_id: str) -> list[Change]:
    query = "SELECT * FROM changes WHERE meeting_id = %s ORDER BY id"
    return fetch(db, _CHANGES, query, [meeting_id])
