"""Create, read, end, export and erase meetings."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lastword.gateway import exports, views
from lastword.gateway.access import Absent, Backend, MeetingId, User, change
from lastword.gateway.exports import ExportFormat
from lastword.gateway.models import Export, Meeting, MeetingList
from lastword.gateway.requests import LastChunk, NewMeeting
from lastword.storage import meetings, runs
from lastword.storage.errors import Unavailable

router = APIRouter(prefix="/api/meetings", tags=["meetings"])


@router.post("")
def create_meeting(new: NewMeeting, user: User, services: Backend, absent: Absent) -> Meeting:
    meeting_id = meetings.new_id()
    with change(services, meeting_id) as db:
        meetings.create(
            db,
            meeting_id,
            owner=user,
            title=new.title or "Untitled meeting",
            language=new.language,
            confirm_speakers=new.confirm_speakers,
            window_ms=round(services.settings.window_s * 1000),
        )
    return views.meeting(services.database, meeting_id, absent)


@router.get("")
def list_meetings(
    user: User,
    services: Backend,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> MeetingList:
    """The caller's meetings, newest first."""
    with services.database.snapshot() as db:
        rows = meetings.owned_by(db, user, limit, offset)
        return MeetingList(meetings=[views.summary(row, runs.of(db, row.id)) for row in rows])


@router.get("/{meeting_id}")
def get_meeting(meeting_id: MeetingId, services: Backend, absent: Absent) -> Meeting:
    return views.meeting(services.database, meeting_id, absent)


@router.post("/{meeting_id}/end")
def end_meeting(
    meeting_id: MeetingId, services: Backend, absent: Absent, last: LastChunk | None = None
) -> Meeting:
    """End the meeting. Safe to repeat, and a repeat can name the last chunk."""
    with change(services, meeting_id) as db:
        runs.end(db, meeting_id, last.last_seq if last else None)
    return views.meeting(services.database, meeting_id, absent)


@router.get("/{meeting_id}/export", response_model=Export)
def export_meeting(
    meeting_id: MeetingId,
    services: Backend,
    absent: Absent,
    format: ExportFormat = ExportFormat.JSON,
) -> Response:
    """The meeting with its transcript so far."""
    export = views.export(services.database, meeting_id, absent)
    headers = {
        "Content-Disposition": exports.content_disposition(export, format),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(exports.render(export, format), 200, headers, exports.media_type(format))


@router.delete("/{meeting_id}/audio", status_code=202)
def abandon_audio(meeting_id: MeetingId, services: Backend, absent: Absent) -> Meeting:
    """Stop waiting and delete an ended meeting's audio. What is not transcribed becomes gaps."""
    with change(services, meeting_id) as db:
        meetings.abandon(db, meeting_id)
    return views.meeting(services.database, meeting_id, absent)


@router.delete("/{meeting_id}", status_code=204)
def erase_meeting(meeting_id: MeetingId, services: Backend) -> None:
    """Erase the meeting, its words and its audio, at any stage."""
    with change(services, meeting_id) as db:
        meetings.erase(db, meeting_id)
    with suppress(Unavailable):  # The deleter does this too, and keeps at it.
        services.store.purge(f"{meeting_id}/")
