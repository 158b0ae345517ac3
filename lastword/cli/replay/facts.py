"""What PostgreSQL knows of a meeting. No row that contradicts it is ever written."""

from dataclasses import dataclass

from lastword.schemas.commands import MeetingStatus
from lastword.schemas.vocabulary import State
from lastword.storage import meetings, minutes
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound


@dataclass(frozen=True)
class Facts:
    known: bool = False
    erased: bool = False
    ended: bool = False
    released: bool = False  # The audio is gone, or going.
    trimmed: bool = False  # It has been kept for listening, and takes no more work.
    transcript_closed: bool = False  # People may have edited it.
    minutes_wanted: bool = False
    status: MeetingStatus | None = None

    @property
    def absence(self) -> str | None:
        if not self.known:
            return "PostgreSQL has never heard of the meeting"
        return "the meeting has been erased" if self.erased else None

    @property
    def closure(self) -> str | None:
        """Why no more work can be done on the audio."""
        if self.released:
            return "its audio has been deleted"
        return "its audio is kept only for listening" if self.trimmed else None

    def contradiction(self, status: MeetingStatus) -> str | None:
        if self.closure and (not status.transcript_complete or status.state is State.DIARIZING):
            return f"it would wait for work on the audio, but {self.closure}"
        if self.released and status.audio_is_kept:
            return f"it would offer the audio for listening, but {self.closure}"
        if self.transcript_closed and not status.transcript_complete:
            return "it would reopen a transcript that people may have edited"
        return None


def facts_of(db: Connection, meeting_id: str) -> Facts:
    try:
        row = meetings.get(db, meeting_id)
    except NotFound:
        erased = meetings.was_erased(db, meeting_id)
        return Facts(known=erased, erased=erased)
    touched = (
        "SELECT FROM segments WHERE meeting_id = %s AND (edited OR speaker IS NOT NULL) LIMIT 1"
    )
    return Facts(
        known=True,
        ended=row.ended,
        released=row.released,
        trimmed=row.trimmed,
        transcript_closed=bool(row.status and row.status.transcript_complete)
        or bool(db.execute(touched, [meeting_id]).rowcount),
        minutes_wanted=minutes.is_wanted(db, row, row.minutes_request),
        status=row.status,
    )


def meeting_ids(db: Connection) -> list[str]:
    return [meeting_id for (meeting_id,) in db.execute("SELECT id FROM meetings ORDER BY id")]
