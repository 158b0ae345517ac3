"""The index of a run's chunks: which exist, and where in the run each lies."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from lastword.schemas.events import ChunkStored, StoredRun
from lastword.storage.database import Connection
from lastword.storage.rows import fetch

_KEY = re.compile(r"(?P<meeting_id>[^/]+)/(?P<run>\d+)/(?P<seq>\d+)-(?P<checksum>\w+)")


@dataclass(frozen=True)
class Chunk:
    meeting_id: str
    run: int
    seq: int
    checksum: str
    examined: bool = False
    start_ms: int | None = None
    end_ms: int | None = None

    @classmethod
    def of(cls, meeting_id: str, run: int, seq: int, data: bytes) -> Self:
        return cls(meeting_id, run, seq, hashlib.sha256(data).hexdigest()[:32])

    @classmethod
    def from_key(cls, key: str) -> Self | None:
        found = _KEY.fullmatch(key)
        if found is None:
            return None
        return cls(found["meeting_id"], int(found["run"]), int(found["seq"]), found["checksum"])

    @property
    def key(self) -> str:
        """It holds the checksum, so other bytes under the same number never overwrite these."""
        return f"{self.meeting_id}/{self.run}/{self.seq:06}-{self.checksum}"

    @property
    def event(self) -> ChunkStored:
        return ChunkStored(
            meeting_id=self.meeting_id,
            run=self.run,
            seq=self.seq,
            start_ms=self.start_ms,
            end_ms=self.end_ms,
        )


_ROWS = TypeAdapter(list[Chunk])
_IN_RUN = "FROM chunks WHERE meeting_id = %(meeting_id)s AND run = %(run)s"
_GIVEN = "jsonb_populate_recordset(NULL::chunks, %s) given"
_EXTENDED_RUNS = """
    UPDATE runs SET highest_seq = greatest(highest_seq, seq),
                    duration_ms = greatest(duration_ms, end_ms)
    FROM (SELECT meeting_id, run, max(seq) AS seq, max(end_ms) AS end_ms
          FROM saved GROUP BY meeting_id, run) furthest
    WHERE runs.meeting_id = furthest.meeting_id AND runs.run = furthest.run"""


def add(db: Connection, new: Iterable[Chunk]) -> set[Chunk]:
    """Index chunks, each under its meeting's lock, and return those that it could.

    It waits for no meeting, and leaves out a chunk whose number is taken or whose meeting is
    locked, sealed or gone.
    """
    query = f"""
        WITH saved AS (
            INSERT INTO chunks
            SELECT given.* FROM {_GIVEN}, LATERAL (
                SELECT FROM meetings WHERE id = given.meeting_id AND NOT sealed
                FOR NO KEY UPDATE SKIP LOCKED) unsealed
            ON CONFLICT DO NOTHING RETURNING *),
        extended AS ({_EXTENDED_RUNS})
        TABLE saved"""
    return {Chunk(*row) for row in db.execute(query, [Jsonb([*map(vars, new)])])}


def save(db: Connection, chunk: Chunk) -> None:
    """For a caller that holds the meeting's lock."""
    query = f"""
        WITH saved AS (
            INSERT INTO chunks SELECT * FROM {_GIVEN}
            ON CONFLICT (meeting_id, run, seq) DO UPDATE SET (examined, start_ms, end_ms) =
                (excluded.examined, excluded.start_ms, excluded.end_ms)
            RETURNING *)
        {_EXTENDED_RUNS}"""
    db.execute(query, [Jsonb([vars(chunk)])])


def find(db: Connection, meeting_id: str, run: int, seq: int) -> Chunk | None:
    return next(iter(_select(db, meeting_id, run, "seq = %(seq)s", seq=seq)), None)


def first(db: Connection, meeting_id: str, run: int, count: int) -> list[Chunk]:
    return _select(db, meeting_id, run, "true ORDER BY seq LIMIT %(count)s", count=count)


def unexamined(db: Connection, meeting_id: str, run: int) -> list[Chunk]:
    return _select(db, meeting_id, run, "NOT examined ORDER BY seq")


def runs_with_unexamined(db: Connection, meeting_id: str) -> list[int]:
    query = "SELECT DISTINCT run FROM chunks WHERE meeting_id = %s AND NOT examined"
    return [run for (run,) in db.execute(query, [meeting_id])]


def covering(
    db: Connection,
    meeting_id: str,
    run: int,
    start_ms: int,
    end_ms: int | None,
    through_seq: int | None,
) -> list[Chunk]:
    """The chunks that can hold any of this audio. A packet may end in the chunk after its own."""
    where = f"""
        seq >= coalesce((SELECT seq {_IN_RUN} AND start_ms <= %(start_ms)s
                         ORDER BY start_ms DESC LIMIT 1), 0)
        AND seq <= least((SELECT max(seq) {_IN_RUN}), %(through_seq)s,
                         (SELECT seq {_IN_RUN} AND start_ms >= %(end_ms)s
                          ORDER BY start_ms LIMIT 1))
        ORDER BY seq"""
    bounds = {"start_ms": start_ms, "end_ms": end_ms, "through_seq": through_seq}
    return _select(db, meeting_id, run, where, **bounds)


def numbers(db: Connection, meeting_id: str) -> set[tuple[int, int]]:
    """The run and number of each of the meeting's chunks."""
    return set(db.execute("SELECT run, seq FROM chunks WHERE meeting_id = %s", [meeting_id]))


def summary(db: Connection, meeting_id: str) -> list[StoredRun]:
    rows = db.execute(
        """SELECT run, count(*), max(seq), coalesce(max(end_ms), 0)
           FROM chunks WHERE meeting_id = %s GROUP BY run ORDER BY run""",
        [meeting_id],
    )
    return [StoredRun(run=run, chunks=n, highest_seq=seq, end_ms=end) for run, n, seq, end in rows]


def _select(db: Connection, meeting_id: str, run: int, where: str, **more: object) -> list[Chunk]:
    parameters = {"meeting_id": meeting_id, "run": run, **more}
    return fetch(db, _ROWS, f"SELECT * {_IN_RUN} AND {where}", parameters)
