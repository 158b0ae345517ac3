"""A meeting as the API shows it: PostgreSQL's facts joined with the stream processor's status."""

from datetime import UTC, datetime

from lastword.gateway import notices
from lastword.gateway.kept_audio import kept_until
from lastword.gateway.models import Change, Export, Meeting, MeetingSummary, Minutes, Progress
from lastword.gateway.names import Names
from lastword.gateway.states import state_of
from lastword.gateway.timeline import Timeline
from lastword.schemas.minutes import Section
from lastword.schemas.topics import Group
from lastword.storage import meetings, minutes, review, runs, segments, speakers, transcripts
from lastword.storage.database import Connection, Database
from lastword.storage.meetings import MeetingRow


def summary(db: Connection, row: MeetingRow) -> MeetingSummary:
    status = row.status
    deleted_at_ms = status.audio_deleted_at_ms if status else None
    return MeetingSummary(
        id=row.id,
        title=row.title,
        language=row.language,
        confirm_speakers=row.confirm_speakers,
        speakers_hint=row.speakers_hint,
        created_at=row.created_at,
        duration_ms=runs.audio_ms(db, row.id),
        state=state_of(db, row),
        transcript_complete=bool(status and status.transcript_complete),
        audio="deleted" if deleted_at_ms else "kept",
        audio_deleted_at=datetime.fromtimestamp(deleted_at_ms / 1000, UTC)
        if deleted_at_ms
        else None,
        keep_audio_s=row.keep_audio_s,
        audio_kept_until=kept_until(row),
        progress=Progress(
            windows=status.windows if status else 0, settled=status.windows_settled if status else 0
        ),
    )


def meeting(database: Database, meeting_id: str, absent: list[Group]) -> Meeting:
    with database.snapshot() as db:
        return _meeting(db, meeting_id, absent)[0]


def export(database: Database, meeting_id: str, absent: list[Group]) -> Export:
    with database.snapshot() as db:
        view, timeline = _meeting(db, meeting_id, absent)
        rows = segments.of(db, meeting_id)
        its_minutes = minutes_of(db, meeting_id)
    return Export(**dict(view), segments=list(map(timeline.segment, rows)), minutes=its_minutes)


def minutes_of(db: Connection, meeting_id: str) -> Minutes | None:
    if (row := minutes.find(db, meeting_id)) is None:
        return None
    names, items = Names(speakers.of(db, meeting_id)), minutes.items(db, meeting_id)
    summary, decisions, actions = (
        [names.item(item) for item in items if item.section is section] for section in Section
    )
    return Minutes(
        source=row.source,
        language=row.language,
        edited=row.edited,
        summary=summary,
        decisions=decisions,
        actions=actions,
    )


def _meeting(db: Connection, meeting_id: str, absent: list[Group]) -> tuple[Meeting, Timeline]:
    row = meetings.get(db, meeting_id)
    its_runs = runs.of(db, meeting_id)
    head = summary(db, row)
    windows = transcripts.windows(db, meeting_id)
    timeline = Timeline(its_runs, windows, complete=head.transcript_complete)
    gaps = timeline.gaps()

    said = list(notices.while_working(head, row.status, absent))
    if row.status and head.transcript_complete:
        has_speech = segments.exist(db, meeting_id)
        said += notices.about_transcript(row.status, its_runs, gaps, has_speech=has_speech)
        if has_speech and row.status.minutes_request == row.minutes_request:
            said += notices.about_speakers_and_minutes(row.status)
    view = Meeting(
        **dict(head),
        runs=timeline.runs(),
        gaps=gaps,
        notices=said,
        speakers=Names(speakers.of(db, meeting_id)).speakers(),
        changes=[Change(**vars(change)) for change in review.changes(db, meeting_id)],
        minutes_language=row.minutes_language,
        minutes_instructions=row.minutes_instructions,
    )
    return view, timeline
