"""A meeting as the API shows it: PostgreSQL's facts joined with the stream processor's status."""

from datetime import UTC, datetime

from lastword.gateway import notices
from lastword.gateway.models import Export, Meeting, MeetingSummary, Notice, Progress
from lastword.gateway.timeline import Timeline
from lastword.schemas.vocabulary import State
from lastword.storage import meetings, runs, transcripts
from lastword.storage.database import Connection, Database
from lastword.storage.meetings import MeetingRow
from lastword.storage.runs import RunRow


def summary(row: MeetingRow, its_runs: list[RunRow]) -> MeetingSummary:
    status = row.status
    deleted_at_ms = status and status.audio_deleted_at_ms
    return MeetingSummary(
        id=row.id,
        title=row.title,
        language=row.language,
        confirm_speakers=row.confirm_speakers,
        created_at=row.created_at,
        state=_state(row, its_runs),
        transcript_complete=bool(status and status.transcript_complete),
        audio="deleted" if deleted_at_ms else "kept",
        audio_deleted_at=datetime.fromtimestamp(deleted_at_ms / 1000, UTC)
        if deleted_at_ms
        else None,
        progress=Progress(
            windows=status.windows if status else 0, settled=status.windows_settled if status else 0
        ),
    )


def meeting(database: Database, meeting_id: str, absent: list[str]) -> Meeting:
    with database.snapshot() as db:
        return _meeting(db, meeting_id, absent)[0]


def export(database: Database, meeting_id: str, absent: list[str]) -> Export:
    with database.snapshot() as db:
        view, timeline = _meeting(db, meeting_id, absent)
        segments = transcripts.segments(db, meeting_id)
    return Export(**dict(view), segments=[timeline.segment(row) for row in segments])


def _meeting(db: Connection, meeting_id: str, absent: list[str]) -> tuple[Meeting, Timeline]:
    row = meetings.get(db, meeting_id)
    its_runs = runs.of(db, meeting_id)
    head = summary(row, its_runs)
    windows = transcripts.windows(db, meeting_id)
    timeline = Timeline(its_runs, windows, complete=head.transcript_complete)
    gaps = timeline.gaps()

    said: list[Notice] = []
    if head.audio == "kept":
        said += notices.while_working(row.status, absent)
    if row.status and head.transcript_complete:
        has_speech = transcripts.has_speech(db, meeting_id)
        said += notices.once_complete(row.status, its_runs, gaps, has_speech=has_speech)
    return Meeting(**dict(head), runs=timeline.runs(), gaps=gaps, notices=said), timeline


def _state(row: MeetingRow, its_runs: list[RunRow]) -> State:
    """Up to End, PostgreSQL is ahead of the stream processor, and a caller sees its own change."""
    if row.status and row.status.state not in (State.NOT_STARTED, State.IN_PROGRESS, State.PAUSED):
        return row.status.state
    if row.ended:
        return State.ENDED
    if not its_runs:
        return State.NOT_STARTED
    return State.IN_PROGRESS if its_runs[-1].open else State.PAUSED
