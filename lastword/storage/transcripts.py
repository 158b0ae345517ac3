"""Transcribed windows and their segments. Positions are relative to the run."""

from dataclasses import asdict, dataclass

from psycopg.rows import class_row
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from lastword.schemas.commands import TranscribeWindow
from lastword.schemas.vocabulary import GapCause
from lastword.storage import meetings
from lastword.storage.database import Connection
from lastword.storage.errors import TooLate
from lastword.storage.rows import fetch


@dataclass(frozen=True)
class GapRow:
    start_ms: int
    end_ms: int
    cause: GapCause


@dataclass(frozen=True)
class WindowRow:
    run: int
    window_no: int
    start_ms: int
    end_ms: int
    gaps: list[GapRow]


@dataclass(frozen=True)
class SegmentRow:
    id: str
    run: int
    start_ms: int
    end_ms: int
    language: str
    text: str


Words = list[tuple[int, int, str]]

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


def is_stored(db: Connection, job: TranscribeWindow) -> bool:
    """Whether this revision of the window, or a later one, already has its transcript."""
    query = f"SELECT FROM windows WHERE {_WINDOW} AND revision >= %(revision)s"
    return bool(db.execute(query, vars(job)).rowcount)


def spoken_before(db: Connection, job: TranscribeWindow) -> dict[str, int]:
    """Milliseconds of speech in each language, in the meeting's earlier windows."""
    rows = db.execute(
        """SELECT language, sum(end_ms - start_ms)::bigint FROM segments
           WHERE meeting_id = %(meeting_id)s AND (run, window_no) < (%(run)s, %(window)s)
           GROUP BY language ORDER BY language""",
        vars(job),
    )
    return dict(rows.fetchall())


def store(
    db: Connection, job: TranscribeWindow, window: WindowRow, lines: list[tuple[SegmentRow, Words]]
) -> None:
    if meetings.lock(db, job.meeting_id).released:
        raise TooLate("The audio may have been deleted while it was being read.")
    if is_stored(db, job):
        return
    row = {**vars(job), **asdict(window), "gaps": Jsonb([asdict(gap) for gap in window.gaps])}
    db.execute(f"DELETE FROM windows WHERE {_WINDOW}", row)
    db.execute(
        """INSERT INTO windows VALUES (%(meeting_id)s, %(run)s, %(window)s, %(revision)s,
                                       %(start_ms)s, %(end_ms)s, %(gaps)s)""",
        row,
    )
    db.cursor().executemany(
        """INSERT INTO segments (meeting_id, id, run, window_no, start_ms, end_ms, language, text,
                                 words)
           VALUES (%(meeting_id)s, %(id)s, %(run)s, %(window)s, %(start_ms)s, %(end_ms)s,
                   %(language)s, %(text)s, %(words)s)""",
        [{**row, **vars(segment), "words": Jsonb(words)} for segment, words in lines],
    )
    # The window before may stand as it was transcribed while it was the tail, past the cut.
    db.execute(
        """DELETE FROM segments
           WHERE meeting_id = %(meeting_id)s AND run = %(run)s AND window_no = %(window)s - 1
             AND start_ms >= %(start_ms)s""",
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


def segments(db: Connection, meeting_id: str) -> list[SegmentRow]:
    query = """SELECT id, run, start_ms, end_ms, language, text FROM segments
               WHERE meeting_id = %s ORDER BY run, start_ms, id"""
    return db.cursor(row_factory=class_row(SegmentRow)).execute(query, [meeting_id]).fetchall()


def has_speech(db: Connection, meeting_id: str) -> bool:
    query = "SELECT FROM segments WHERE meeting_id = %s LIMIT 1"
    return bool(db.execute(query, [meeting_id]).rowcount)
