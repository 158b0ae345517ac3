"""What open pages need: news of changes, who is watching, and the captions so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from uuid import UUID

import psycopg
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Service
from lastword.storage.database import POOL_TIMEOUT_S, Connection
from lastword.storage.errors import Unavailable
from lastword.storage.rows import fetch

PING_S = 5
WATCH_FOR = timedelta(seconds=30)
TURN_FOR = timedelta(seconds=10)  # How long a dead worker holds up a meeting's captions.
KEPT_CAPTIONS = 300  # Over 10 minutes of speech, should windows not be replacing them.


class News(StrEnum):
    """PostgreSQL's channels. A notification carries only a meeting's id, or a person's."""

    CHANGED = "changed"
    CAPTIONS = "captions"


@dataclass(frozen=True)
class Caption:
    run: int
    start_ms: int
    end_ms: int
    text: str
    words: tuple[tuple[int, int, str], ...] = ()
    """If given, a window that ends inside the caption leaves the later ones in place."""


@dataclass(frozen=True)
class Place:
    """How a meeting's run stood when a worker looked. Positions are relative to that run."""

    meeting_id: str
    turn: int
    run: int
    end_ms: int
    """The end of the audio that has arrived."""


@dataclass(frozen=True)
class Turn(Place):
    """One worker's go at a meeting's latest run."""

    language: str | None
    spoken: dict[str, int]
    open_ms: int
    heard_ms: int
    rest: tuple[int, int] | None
    """What is left of a caption whose first words a window has replaced."""
    cut_off: str | None
    """The caption that ends exactly where the open utterance starts, with no pause between."""


@dataclass(frozen=True)
class TurnResult:
    from_ms: int
    """The captions from here on are replaced, and so is the turn's `rest`."""
    captions: list[Caption]
    open_ms: int
    spoken: dict[str, int]


_CAPTIONS = TypeAdapter(list[Caption])
_TURNS = TypeAdapter(list[Turn])


@contextmanager
def session(settings: Settings) -> Iterator[Connection]:
    """A connection outside the pool, on which each statement commits by itself."""
    assert settings.database_url
    url = settings.database_url.get_secret_value()
    try:
        with Connection.connect(url, autocommit=True, connect_timeout=POOL_TIMEOUT_S) as db:
            db.patience_s = PING_S
            yield db
    except psycopg.Error as error:  # Its message can quote a row.
        reason = f"PostgreSQL cannot be used ({type(error).__name__})."
        raise Unavailable(Service.DATABASE, reason) from None


def listen(db: Connection) -> None:
    for channel in News:
        db.execute(f"LISTEN {channel}")


def news(db: Connection) -> Iterator[tuple[News, str]]:
    """A few seconds of news, and then a ping: a dead connection looks just like a quiet one."""
    for notification in db.notifies(timeout=PING_S):
        yield News(notification.channel), notification.payload
    db.execute("")


def watch(db: Connection, meeting_id: str, watcher: UUID) -> None:
    """Ask for captions, for a short while: the gateway that asks may die without saying so."""
    # The lock keeps the meeting from being released in between, which would leave the rows behind.
    wanted = "SELECT FROM meetings WHERE id = %s AND NOT ended FOR SHARE"
    if not db.execute(wanted, [meeting_id]).rowcount:
        return
    db.execute("INSERT INTO caption_streams VALUES (%s) ON CONFLICT DO NOTHING", [meeting_id])
    db.execute(
        """INSERT INTO watchers VALUES (%s, %s, now() + %s)
           ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at""",
        [watcher, meeting_id, WATCH_FOR],
    )


def unwatch(db: Connection, watcher: UUID) -> None:
    db.execute("DELETE FROM watchers WHERE id = %s", [watcher])


def is_anyone_watching(db: Connection) -> bool:
    return bool(db.execute("SELECT FROM watchers WHERE expires_at > now() LIMIT 1").rowcount)


def captions(db: Connection, meeting_id: str) -> list[Caption]:
    query = """SELECT * FROM captions WHERE meeting_id = %s AND text IS NOT NULL
               ORDER BY run, start_ms"""
    return fetch(db, _CAPTIONS, query, [meeting_id])


# A caption worker can be kept off the CPU for any length of time. So each of its writes is one
# statement on a `session`: it never holds a lock that a chunk or a window would have to wait for.


def take_turn(db: Connection) -> Turn | None:
    """Of the watched meetings with audio not yet heard, the one that has waited longest."""
    query = """
        WITH due AS (
            SELECT s.meeting_id, m.language, r.run, r.duration_ms AS end_ms, rest.span AS rest,
                   greatest(stored.end_ms, CASE s.run WHEN r.run THEN s.open_ms END, 0) AS open_ms,
                   CASE s.run WHEN r.run THEN s.heard_ms ELSE 0 END AS heard_ms
            FROM caption_streams s
            JOIN meetings m ON m.id = s.meeting_id AND NOT m.ended
            JOIN LATERAL (SELECT * FROM runs WHERE meeting_id = m.id
                          ORDER BY run DESC LIMIT 1) r ON true
            LEFT JOIN LATERAL (SELECT end_ms FROM windows WHERE meeting_id = m.id AND run = r.run
                               ORDER BY window_no DESC LIMIT 1) stored ON true
            LEFT JOIN LATERAL (SELECT ARRAY[start_ms, end_ms] AS span FROM captions
                               WHERE meeting_id = m.id AND run = r.run AND text IS NULL
                               LIMIT 1) rest ON true
            WHERE s.taken_until < now()
              AND s.meeting_id IN (SELECT meeting_id FROM watchers WHERE expires_at > now())
              AND (r.duration_ms > CASE s.run WHEN r.run THEN s.heard_ms ELSE 0 END
                   OR rest.span IS NOT NULL)
              -- Unchanged since this statement began, or what it read of the others is stale.
              AND s.turn = (SELECT turn FROM caption_streams WHERE meeting_id = m.id)
            ORDER BY s.taken_at LIMIT 1 FOR NO KEY UPDATE OF s SKIP LOCKED)
        UPDATE caption_streams s SET turn = turn + 1, taken_at = now(), taken_until = now() + %s
        FROM due WHERE s.meeting_id = due.meeting_id
        RETURNING due.*, s.turn, s.spoken,
                  (SELECT text FROM captions WHERE meeting_id = due.meeting_id AND run = due.run
                                               AND end_ms = due.open_ms LIMIT 1) AS cut_off"""
    return next(iter(fetch(db, _TURNS, query, [TURN_FOR])), None)


def finish_turn(db: Connection, turn: Place, result: TurnResult) -> bool:
    """False, and nothing is kept, if a window, another worker or an erasure has overtaken it."""
    kept = db.execute(
        """WITH mine AS (
               UPDATE caption_streams
               SET run = %(run)s, open_ms = %(open_ms)s, heard_ms = %(end_ms)s,
                   spoken = %(spoken)s, turn = turn + 1, taken_until = '-infinity'
               WHERE meeting_id = %(meeting_id)s AND turn = %(turn)s RETURNING meeting_id),
           oldest AS (
               SELECT run, start_ms FROM captions WHERE meeting_id = %(meeting_id)s
               ORDER BY run DESC, start_ms DESC OFFSET %(kept)s),
           dropped AS (
               DELETE FROM captions USING mine WHERE captions.meeting_id = mine.meeting_id
                  AND (run = %(run)s AND start_ms >= %(from_ms)s OR text IS NULL
                       OR (run, start_ms) IN (TABLE oldest))
               RETURNING 1),
           added AS (
               INSERT INTO captions
               SELECT meeting_id, new.* FROM mine, jsonb_to_recordset(%(captions)s)
                   AS new (run integer, start_ms bigint, end_ms bigint, text text, words jsonb)
               RETURNING 1)
           SELECT CASE WHEN EXISTS (TABLE dropped) OR EXISTS (TABLE added)
                       THEN pg_notify('captions', meeting_id) END FROM mine""",
        {
            **vars(turn),
            **vars(result),
            "spoken": Jsonb(result.spoken),
            "captions": Jsonb([vars(caption) for caption in result.captions]),
            "kept": KEPT_CAPTIONS,
        },
    )
    return bool(kept.rowcount)
