"""Transcribed windows, and the cuts between them. Positions are relative to the run."""

from dataclasses import asdict, dataclass

from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from lastword.schemas.commands import TranscribeWindow
from lastword.schemas.vocabulary import GapCause
from lastword.storage import meetings, segments
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.rows import fetch
from lastword.storage.segments import TimedSegment

RECENT_LINES = 300  # About half an hour of speech.


@dataclass(frozen=True)
class GapRow:
    start_ms: int
    end_ms: int
    cause: GapCause


@dataclass(frozen=True)
class WindowRow:
    run: int
    window_no: int
    revision: int
    start_ms: int
    end_ms: int
    gaps: list[GapRow]


_WINDOWS = TypeAdapter(list[WindowRow])
_WINDOW = "meeting_id = %(meeting_id)s AND run = %(run)s AND window_no = %(window)s"


def agree_on_cut(db: Connection, meeting_id: str, run: int, window: int, proposal_ms: int) -> int:
    """Where a window starts. The first proposal stands, so neighbours cannot overlap or part."""
    meetings.lock(db, meeting_id)
    ((cut_ms,),) = db.execute(
        """INSERT INTO cuts VALUES (%s, %s, %s, %s)
           ON CONFLICT (meeting_id, run, window_no) DO UPDATE SET cut_ms = cuts.cut_ms
           RETURNING cut_ms""",
        [meeting_id, run, window, proposal_ms],
    )
    return int(cut_ms)


def cuts(db: Connection, job: TranscribeWindow) -> dict[int, int]:
    """Where this window and the next one start, as far as that has been agreed."""
    rows = db.execute(
        """SELECT window_no, cut_ms FROM cuts WHERE meeting_id = %(meeting_id)s AND run = %(run)s
           AND window_no BETWEEN %(window)s AND %(window)s + 1""",
        vars(job),
    )
    return dict(rows.fetchall())


def is_stored(db: Connection, job: TranscribeWindow) -> bool:
    """Whether this revision of the window, or a later one, already has its transcript."""
    query = f"SELECT FROM windows WHERE {_WINDOW} AND revision >= %(revision)s"
    return bool(db.execute(query, vars(job)).rowcount)


def spoken_before(db: Connection, job: TranscribeWindow) -> dict[str, int]:
    """Milliseconds of speech in each language, in the latest lines before this window."""
    rows = db.execute(
        """SELECT language, sum(end_ms - start_ms)::bigint FROM (
               SELECT language, start_ms, end_ms FROM segments
               WHERE meeting_id = %(meeting_id)s AND (run, window_no) < (%(run)s, %(window)s)
               ORDER BY run DESC, window_no DESC FETCH FIRST (%(lines)s) ROWS WITH TIES) latest
           GROUP BY language ORDER BY language""",
        {**vars(job), "lines": RECENT_LINES},
    )
    return dict(rows.fetchall())


def store(
    db: Connection, job: TranscribeWindow, window: WindowRow, lines: list[TimedSegment]
) -> None:
    meetings.require_audio(db, job.meeting_id)
    if is_stored(db, job):
        return
    row = {**vars(job), **asdict(window), "gaps": Jsonb([asdict(gap) for gap in window.gaps])}
    db.execute(f"DELETE FROM windows WHERE {_WINDOW}", row)
    db.execute(
        """INSERT INTO windows VALUES (%(meeting_id)s, %(run)s, %(window)s, %(revision)s,
                                       %(start_ms)s, %(end_ms)s, %(gaps)s)""",
        row,
    )
    segments.save(db, job.meeting_id, lines)
    # This window, or the one before, may stand as it was heard while it was the tail, past the cut.
    db.execute(
        """DELETE FROM segments s USING windows next
           WHERE s.meeting_id = %(meeting_id)s AND s.run = %(run)s
             AND s.window_no IN (%(window)s - 1, %(window)s)
             AND next.meeting_id = s.meeting_id AND next.run = s.run
             AND next.window_no = s.window_no + 1 AND s.start_ms >= next.start_ms""",
        row,
    )
    db.execute(
        """UPDATE runs SET duration_ms = greatest(duration_ms, %(end_ms)s)
           WHERE meeting_id = %(meeting_id)s AND run = %(run)s""",
        row,
    )


def windows(db: Connection, meeting_id: str) -> list[WindowRow]:
    query = "SELECT * FROM windows WHERE meeting_id = %s ORDER BY run, window_no"
    return fetch(db, _WINDOWS, query, [meeting_id])


def window(db: Connection, meeting_id: str, run: int, number: int) -> WindowRow:
    where = {"meeting_id": meeting_id, "run": run, "window": number}
    for row in fetch(db, _WINDOWS, f"SELECT * FROM windows WHERE {_WINDOW}", where):
        return row
    raise NotFound("The window has no transcript.")
