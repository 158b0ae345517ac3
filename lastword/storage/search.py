"""Finding lines across the meetings that a person may see.

The index can list every line that has a word, which is quick if the word is rare. It can also be
asked meeting by meeting, which fills a page quickly if the word is common. A search uses both.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import islice

from psycopg.rows import DictRow, dict_row

from lastword.storage import segments
from lastword.storage.database import Connection
from lastword.storage.matching import Query, Span
from lastword.storage.segments import SegmentRow

RECENT_MEETINGS = 100
RARE_LINES = 25_000  # Reading this many costs less than asking 10,000 meetings one by one.
MAX_NEAR_MISSES = 50_000  # Lines with the words, but not in a row. "the-the" has millions.

_HAS_WORDS = "search_keys @> %(keys)s::integer[]"


class TooBroad(Exception):
    """The index cannot narrow this query down."""


@dataclass(frozen=True)
class Found:
    meeting_id: str
    line: SegmentRow
    matches: list[Span]


class Search:
    """One query, in the meetings that one person may see. The newest meeting comes first."""

    def __init__(self, db: Connection, person: str, query: Query) -> None:
        self._db, self._query = db, query
        self._titles = _visible(db, person) if query.keys else {}

    def titles(self, limit: int) -> list[tuple[str, list[Span]]]:
        """The meetings whose titles match, and where. Titles are few enough to read them all."""
        matches = cache(self._query.matches)  # Those of a weekly meeting repeat.
        found = ((id, spans) for id, title in self._titles.items() if (spans := matches(title)))
        return list(islice(found, limit))

    def lines(self, limit: int, offset: int) -> list[Found]:
        # With a limit, the planner would bet on finding matches early in the table, and may lose.
        self._db.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        with closing(_candidates(self._db, self._query, list(self._titles))) as candidates:
            return list(islice(_matching(self._query, candidates), offset, offset + limit))


def _matching(query: Query, candidates: Iterator[DictRow]) -> Iterator[Found]:
    misses = 0
    for row in candidates:
        if matches := query.matches(row["text"]):
            yield Found(row.pop("wanted"), SegmentRow(**row), matches)
        elif (misses := misses + 1) > MAX_NEAR_MISSES:
            raise TooBroad("Too many lines have the parts of these words: add another word.")


def _candidates(db: Connection, query: Query, visible: list[str]) -> Generator[DictRow]:
    yield from _in_meetings(db, query, visible[:RECENT_MEETINGS])
    if older := visible[RECENT_MEETINGS:]:
        yield from _in_meetings(db, query, _narrowed(db, query, older))


def _visible(db: Connection, person: str) -> dict[str, str]:
    """Each one's title by its id, the newest first."""
    query = """SELECT id, title FROM meetings JOIN meeting_roles ON meeting_id = id
               WHERE person = %s ORDER BY created_at DESC, id"""
    return dict(db.execute(query, [person]).fetchall())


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


def _in_meetings(db: Connection, query: Query, meeting_ids: list[str]) -> Iterator[DictRow]:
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
        yield from cursor
