"""A meeting's speakers. The machine fills only what is empty, so people's edits always win."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.rows import fetch

KNOWN_NAMES = 100


@dataclass(frozen=True)
class SpeakerRow:
    id: str
    name: str | None
    merged_into: str | None


_ROWS = TypeAdapter(list[SpeakerRow])


def of(db: Connection, meeting_id: str) -> list[SpeakerRow]:
    query = "SELECT * FROM speakers WHERE meeting_id = %s ORDER BY length(id), id"
    return fetch(db, _ROWS, query, [meeting_id])


def get(db: Connection, meeting_id: str, speaker_id: str) -> SpeakerRow:
    for speaker in of(db, meeting_id):
        if speaker.id == speaker_id and not speaker.merged_into:
            return speaker
    raise NotFound("The meeting has no such speaker.")


def add(db: Connection, meeting_id: str, count: int) -> list[str]:
    first = len(of(db, meeting_id))
    ids = [f"SPEAKER_{number:02}" for number in range(first, first + count)]
    db.execute("INSERT INTO speakers SELECT %s, unnest(%s::text[])", [meeting_id, ids])
    return ids


def rename(db: Connection, meeting_id: str, speaker_id: str, name: str | None) -> None:
    query = "UPDATE speakers SET name = %s WHERE meeting_id = %s AND id = %s"
    db.execute(query, [name, meeting_id, speaker_id])


def merge(db: Connection, meeting_id: str, speaker: SpeakerRow, into: SpeakerRow) -> None:
    values = {"meeting_id": meeting_id, "speaker": speaker.id, "into": into.id}
    db.execute(
        """UPDATE speakers SET merged_into = %(into)s
           WHERE meeting_id = %(meeting_id)s AND %(speaker)s IN (id, merged_into)""",
        values,
    )
    db.execute(
        """UPDATE segments SET speaker = %(into)s
           WHERE meeting_id = %(meeting_id)s AND speaker = %(speaker)s""",
        values,
    )
    rename(db, meeting_id, into.id, into.name or speaker.name)


def known_names(db: Connection, owner: str) -> list[str]:
    """The names in this user's meetings, the most recently used first."""
    rows = db.execute(
        """SELECT name FROM speakers JOIN meetings ON meetings.id = meeting_id
           WHERE owner = %s AND name IS NOT NULL AND merged_into IS NULL
           GROUP BY name ORDER BY max(created_at) DESC, name LIMIT %s""",
        [owner, KNOWN_NAMES],
    )
    return [name for (name,) in rows]
