"""Finding lines across the meetings that a person may see.

The index can list every line that has a word, which is quick if the word is rare. It can also be
asked meeting by meeting, which fills a page quickly if the word is common. A search uses both.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from psycopg.rows import dict_row

from lastword.storage import segments
from lastword.storage.database import Connection
from lastword.storage.matching import Query, Span
from lastword.storage.segments import SegmentRow

RECENT_MEETINGS = 100
RARE_LINES = 25_000  # Reading this many costs less than asking 10,000 meetings one by one.

_HAS_WORDS = "search_keys @> %(keys)s::integer[]"


@dataclass(frozen=True)
class Found:
    meeting_id: str
    line: SegmentRow
    matches: list[Span]


def find(db: Connection, person: str, query: Query, limit: int, offset: int) -> list[Found]:
    """The newest meeting first, and its lines in order."""
    if not query.keys:
        return []
    visible = _visible(db, person)
    # With a limit, the planner would bet on finding matches early in the table, and may lose.
    db.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
    with closing(_found(db, query, visible)) as found:
        return list(islice(found, offset, offset + limit))


def _found(db: Connection, query: Query, visible: list[str]) -> Generator[Found]:
    yield from _in_meetings(db, query, visible[:RECENT_MEETINGS])
    if older := visible[RECENT_MEETINGS:]:
        yield from _in_meetings(db, query, _narrowed(db, query, older))


def _visible(db: Connection, person: str) -> list[str]:
    ((ids,),) = db.execute(
        """SELECT array_agg(id ORDER BY created_at DESC, id)
           FROM meetings JOIN meeting_roles ON meeting_id = id WHERE person = %s""",
        [person],
    )
    return ids or []


def _narrowed(db: Connection, query: Query, meeting_ids: list[str]) -> list[str]:
    """Those that have the words, if the words are rare enough to list. Otherwise all of them."""
    rows = db.execute(
        f"""SELECT meeting_id, count(*)
            FROM (SELECT meeting_id FROM segments WHERE {_HAS_WORDS} LIMIT %(limit)s) lines
            GROUP BY meeting_id""",
        {"keys": query.keys, "limit": RARE_LINES},
    )
    lines_in = dict(rows.fetchall())
    if sum(lines_in.values()) == RARE_LINES:
        return meeting_ids
    return [meeting_id for meeting_id in meeting_ids if meeting_id in lines_in]


def _in_meetings(db: Connection, query: Query, meeting_ids: list[str]) -> Iterator[Found]:
    """The cursor is PostgreSQL's, so that it looks no further than the caller reads."""
    with db.cursor("search", row_factory=dict_row) as cursor:
        cursor.execute(
            f"""SELECT wanted, line.*
                FROM unnest(%(meetings)s::text[]) WITH ORDINALITY AS meeting (wanted, place),
                LATERAL (SELECT {segments.COLUMNS} FROM segments
                         WHERE {_HAS_WORDS} AND ARRAY[meeting_id] @> ARRAY[wanted]
                         {segments.IN_ORDER}) line
                ORDER BY place, run, start_ms, id""",
            {"meetings": meeting_ids, "keys": query.keys},
        )
        for row in cursor:
            if matches := query.matches(row["text"]):
                yield Found(row.pop("wanted"), SegmentRow(**row), matches)
