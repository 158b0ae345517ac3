"""Meetings: what must be answered at once (ended, sealed, erased), and their status."""

from dataclasses import asdict, dataclass
from datetime import datetime
from uuid import uuid4

from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from lastword.schemas.commands import MeetingStatus
from lastword.schemas.events import AudioAbandoned, MeetingCreated, MeetingErased
from lastword.schemas.vocabulary import RECORDING_STATES
from lastword.storage import outbox
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound, TooLate
from lastword.storage.rows import fetch

NO_SUCH_MEETING = "There is no such meeting."


@dataclass(frozen=True)
class Preferences:
    title: str
    language: str | None
    confirm_speakers: bool
    speakers_hint: int | None
    minutes_language: str | None
    minutes_instructions: str | None


@dataclass(frozen=True)
class MeetingRow(Preferences):
    id: str
    owner: str
    created_at: datetime
    ended: bool
    sealed: bool
    released: bool
    speakers_confirmed: bool
    minutes_request: int
    confirmed_at: datetime | None
    status: MeetingStatus | None
    keep_audio_s: float | None
    trimmed: bool

    @property
    def work_is_closed(self) -> bool:
        return self.released or self.trimmed


_ROWS = TypeAdapter(list[MeetingRow])


def new_id() -> str:
    return str(uuid4())


def create(
    db: Connection,
    meeting_id: str,
    owner: str,
    new: Preferences,
    window_ms: int,
    keep_audio_s: float | None = None,
) -> None:
    """What is to become of the audio is settled here, before anyone speaks."""
    db.execute(
        """INSERT INTO meetings (id, owner, title, language, confirm_speakers, speakers_hint,
                                 minutes_language, minutes_instructions, keep_audio_s)
           VALUES (%(id)s, %(owner)s, %(title)s, %(language)s, %(confirm_speakers)s,
                   %(speakers_hint)s, %(minutes_language)s, %(minutes_instructions)s,
                   %(keep_audio_s)s)""",
        {"id": meeting_id, "owner": owner, "keep_audio_s": keep_audio_s, **vars(new)},
    )
    created = MeetingCreated(
        meeting_id=meeting_id,
        window_ms=window_ms,
        confirm_speakers=new.confirm_speakers,
        keep_audio_ms=round(keep_audio_s * 1000) if keep_audio_s else None,
    )
    outbox.add(db, created)


def update(db: Connection, meeting: MeetingRow) -> None:
    """Save what a person may change later."""
    db.execute(
        "UPDATE meetings SET title = %s, speakers_hint = %s WHERE id = %s",
        [meeting.title, meeting.speakers_hint, meeting.id],
    )


def get(db: Connection, meeting_id: str) -> MeetingRow:
    return _one(db, "SELECT * FROM meetings WHERE id = %s", meeting_id)


def lock(db: Connection, meeting_id: str) -> MeetingRow:
    """The meeting, which nobody else can change, seal or erase until the transaction ends."""
    return _one(db, "SELECT * FROM meetings WHERE id = %s FOR NO KEY UPDATE", meeting_id)


def require_audio(db: Connection, meeting_id: str) -> MeetingRow:
    """Lock the meeting, for a job whose result is void if the audio may have been deleted."""
    meeting = lock(db, meeting_id)
    if meeting.work_is_closed:
        raise TooLate("The audio has been let go.")
    return meeting


def visible_to(db: Connection, person: str, limit: int, offset: int) -> list[MeetingRow]:
    query = """SELECT meetings.* FROM meetings JOIN meeting_roles ON meeting_id = id
               WHERE person = %s ORDER BY created_at DESC, id LIMIT %s OFFSET %s"""
    return fetch(db, _ROWS, query, [person, limit, offset])


def seal(db: Connection, meeting_id: str) -> None:
    lock(db, meeting_id)
    _end(db, meeting_id)
    db.execute("UPDATE meetings SET sealed = true WHERE id = %s", [meeting_id])


def release(db: Connection, meeting_id: str) -> None:
    """From here on the audio may vanish, so no job may store what it made of it."""
    seal(db, meeting_id)
    db.execute("UPDATE meetings SET released = true WHERE id = %s", [meeting_id])


def trim(db: Connection, meeting_id: str) -> None:
    """As `release`, but the chunks stay for people to listen to."""
    seal(db, meeting_id)
    db.execute("UPDATE meetings SET trimmed = true WHERE id = %s", [meeting_id])


def abandon(db: Connection, meeting_id: str) -> None:
    if not lock(db, meeting_id).ended:
        raise Conflict("The meeting has not ended.")
    seal(db, meeting_id)
    db.execute("UPDATE meetings SET keep_audio_s = NULL WHERE id = %s", [meeting_id])
    outbox.add(db, AudioAbandoned(meeting_id=meeting_id))


def erase(db: Connection, meeting_id: str) -> None:
    lock(db, meeting_id)
    db.execute("DELETE FROM meetings WHERE id = %s", [meeting_id])
    db.execute("INSERT INTO erased_meetings VALUES (%s)", [meeting_id])
    outbox.add(db, MeetingErased(meeting_id=meeting_id))


def was_erased(db: Connection, meeting_id: str) -> bool:
    return bool(db.execute("SELECT FROM erased_meetings WHERE id = %s", [meeting_id]).rowcount)


def set_status(db: Connection, status: MeetingStatus) -> None:
    db.execute(
        """UPDATE meetings SET status = %s
           WHERE id = %s AND coalesce((status->'version')::bigint, 0) < %s""",
        [Jsonb(asdict(status)), status.meeting_id, status.version],
    )
    if status.state not in RECORDING_STATES:  # A watchdog may have ended it.
        _end(db, status.meeting_id)


def _end(db: Connection, meeting_id: str) -> None:
    db.execute("UPDATE meetings SET ended = true WHERE id = %s AND NOT ended", [meeting_id])
    db.execute("UPDATE runs SET open = false WHERE meeting_id = %s AND open", [meeting_id])


def _one(db: Connection, query: str, meeting_id: str) -> MeetingRow:
    for meeting in fetch(db, _ROWS, query, [meeting_id]):
        return meeting
    raise NotFound(NO_SUCH_MEETING)
