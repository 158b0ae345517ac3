"""A meeting's minutes, item by item."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from lastword.schemas.events import MinutesRequested
from lastword.schemas.minutes import Item, Minutes, Section, Source
from lastword.storage import meetings, outbox
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.meetings import MeetingRow
from lastword.storage.rows import fetch


@dataclass(frozen=True)
class MinutesRow:
    request: int
    source: Source
    language: str
    edited: bool


@dataclass(frozen=True, kw_only=True)
class ItemRow(Item):
    id: int
    section: Section
    edited: bool


_MINUTES = TypeAdapter(list[MinutesRow])
_ITEMS = TypeAdapter(list[ItemRow])


def find(db: Connection, meeting_id: str) -> MinutesRow | None:
    query = "SELECT * FROM minutes WHERE meeting_id = %s"
    return next(iter(fetch(db, _MINUTES, query, [meeting_id])), None)


def items(db: Connection, meeting_id: str) -> list[ItemRow]:
    query = "SELECT * FROM minutes_items WHERE meeting_id = %s ORDER BY id"
    return fetch(db, _ITEMS, query, [meeting_id])


def item(db: Connection, meeting_id: str, item_id: int) -> ItemRow:
    for row in items(db, meeting_id):
        if row.id == item_id:
            return row
    raise NotFound("The minutes have no such item.")


def request(
    db: Connection, meeting: MeetingRow, language: str | None, instructions: str | None
) -> None:
    number = meeting.minutes_request + 1
    db.execute(
        """UPDATE meetings SET minutes_request = %s, minutes_language = %s,
                               minutes_instructions = %s, speakers_confirmed = true
           WHERE id = %s""",
        [number, language, instructions, meeting.id],
    )
    outbox.add(db, MinutesRequested(meeting_id=meeting.id, request=number))


def is_wanted(db: Connection, meeting: MeetingRow, request: int) -> bool:
    """Not if it is answered or superseded, nor once a person has taken the minutes in hand."""
    stored = find(db, meeting.id)
    return request == meeting.minutes_request and not (stored and stored.request >= request)


def store(db: Connection, meeting_id: str, request: int, minutes: Minutes) -> None:
    if not is_wanted(db, meetings.lock(db, meeting_id), request):
        return
    db.execute("DELETE FROM minutes WHERE meeting_id = %s", [meeting_id])
    db.execute("DELETE FROM minutes_parts WHERE meeting_id = %s", [meeting_id])
    db.execute(
        "INSERT INTO minutes VALUES (%s, %s, %s, %s)",
        [meeting_id, request, minutes.source, minutes.language],
    )
    for section in Section:
        for each in getattr(minutes, section):
            add_item(db, meeting_id, section, each, edited=False)


def take_in_hand(db: Connection, meeting: MeetingRow, *, edited: bool) -> None:
    """A person has edited or confirmed them, so an answer that comes late must not replace them."""
    db.execute(
        "UPDATE minutes SET request = %s, edited = edited OR %s WHERE meeting_id = %s",
        [meeting.minutes_request, edited, meeting.id],
    )


def add_item(db: Connection, meeting_id: str, section: Section, new: Item, *, edited: bool) -> int:
    ((item_id,),) = db.execute(
        """INSERT INTO minutes_items (meeting_id, section, text, evidence, owner, due, edited)
           VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING id""",
        [meeting_id, section, new.text, new.evidence, new.owner, new.due, edited],
    )
    return int(item_id)


def update_item(db: Connection, row: ItemRow) -> None:
    db.execute(
        """UPDATE minutes_items SET text = %(text)s, evidence = %(evidence)s, owner = %(owner)s,
                                    due = %(due)s, edited = true
           WHERE id = %(id)s""",
        vars(row),
    )


def delete_item(db: Connection, row: ItemRow) -> None:
    db.execute("DELETE FROM minutes_items WHERE id = %s", [row.id])


def find_part(db: Connection, meeting_id: str, request: int, key: str) -> str | None:
    query = "SELECT answer FROM minutes_parts WHERE meeting_id = %s AND request = %s AND key = %s"
    row = db.execute(query, [meeting_id, request, key]).fetchone()
    return row[0].decode() if row else None


def keep_part(db: Connection, meeting_id: str, request: int, key: str, answer: str) -> None:
    meetings.lock(db, meeting_id)
    db.execute(
        "INSERT INTO minutes_parts VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
        [meeting_id, request, key, answer.encode()],
    )
