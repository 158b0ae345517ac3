"""Runs: at most one is open, and an ended meeting never records again."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from lastword.schemas.events import EndRequested, RunClosed, RunOpened, UploadStored
from lastword.schemas.vocabulary import UploadProblem
from lastword.storage import meetings, outbox
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound
from lastword.storage.rows import fetch

MAX_RUNS = 1_000


@dataclass(frozen=True)
class RunRow:
    meeting_id: str
    run: int
    mime_type: str
    started_at: datetime
    open: bool
    last_seq: int | None
    highest_seq: int
    duration_ms: int
    upload_key: str | None
    upload_problem: UploadProblem | None


_ROWS = TypeAdapter(list[RunRow])


def of(db: Connection, meeting_id: str) -> list[RunRow]:
    return fetch(db, _ROWS, "SELECT * FROM runs WHERE meeting_id = %s ORDER BY run", [meeting_id])


def get(db: Connection, meeting_id: str, run: int) -> RunRow:
    query = "SELECT * FROM runs WHERE meeting_id = %s AND run = %s"
    for row in fetch(db, _ROWS, query, [meeting_id, run]):
        return row
    raise NotFound(f"The meeting has no run {run}.")


def audio_ms(db: Connection, meeting_id: str) -> int:
    query = "SELECT coalesce(sum(duration_ms), 0) FROM runs WHERE meeting_id = %s"
    ((total_ms,),) = db.execute(query, [meeting_id])
    return int(total_ms)


def next_index(db: Connection, meeting_id: str) -> int:
    if meetings.lock(db, meeting_id).ended:
        raise Conflict("The meeting has ended.")
    runs = of(db, meeting_id)
    if runs and runs[-1].open:
        raise Conflict(f"Run {runs[-1].run} is still open: close it first.")
    if len(runs) >= MAX_RUNS:
        raise Conflict(f"A meeting has at most {MAX_RUNS} runs.")
    return len(runs)


def open_next(db: Connection, meeting_id: str, mime_type: str, age_ms: int = 0) -> int:
    run = next_index(db, meeting_id)
    db.execute(
        """INSERT INTO runs (meeting_id, run, mime_type, open, started_at)
           SELECT id, %s, %s, true, greatest(now() - %s, created_at) FROM meetings WHERE id = %s""",
        [run, mime_type, timedelta(milliseconds=age_ms), meeting_id],
    )
    outbox.add(db, RunOpened(meeting_id=meeting_id, run=run))
    return run


def add_upload(db: Connection, meeting_id: str, mime_type: str, key: str) -> None:
    run = next_index(db, meeting_id)
    db.execute(
        """INSERT INTO runs (meeting_id, run, mime_type, open, upload_key)
           VALUES (%s, %s, %s, false, %s)""",
        [meeting_id, run, mime_type, key],
    )
    db.execute("UPDATE meetings SET ended = true WHERE id = %s", [meeting_id])
    outbox.add(db, UploadStored(meeting_id=meeting_id, run=run))


def set_upload_problem(db: Connection, run: RunRow, problem: UploadProblem | None) -> None:
    db.execute(
        "UPDATE runs SET upload_problem = %s WHERE meeting_id = %s AND run = %s",
        [problem, run.meeting_id, run.run],
    )


def close(db: Connection, meeting_id: str, run: int, last_seq: int | None) -> None:
    meetings.lock(db, meeting_id)
    if _close(db, get(db, meeting_id, run), last_seq):
        outbox.add(db, RunClosed(meeting_id=meeting_id, run=run, last_seq=last_seq))


def end(db: Connection, meeting_id: str, last_seq: int | None) -> None:
    already_ended = meetings.lock(db, meeting_id).ended
    runs = of(db, meeting_id)
    changed = bool(runs) and _close(db, runs[-1], last_seq)
    if changed or not already_ended:
        db.execute("UPDATE meetings SET ended = true WHERE id = %s", [meeting_id])
        outbox.add(db, EndRequested(meeting_id=meeting_id, last_seq=last_seq))


def _close(db: Connection, run: RunRow, last_seq: int | None) -> bool:
    """Whether it is news. A recorder can name its last chunk after another device has closed."""
    names_last_chunk = last_seq is not None and run.last_seq is None and not run.upload_key
    if not (run.open or names_last_chunk):
        return False
    db.execute(
        "UPDATE runs SET open = false, last_seq = %s WHERE meeting_id = %s AND run = %s",
        [last_seq, run.meeting_id, run.run],
    )
    return True
