"""Create, read, end, export and erase meetings."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response

from lastword.gateway import exports, seen, views
from lastword.gateway.access import Absent, Backend, MeetingId, OwnMeetingId, User, change
from lastword.gateway.exports import ExportFormat
from lastword.gateway.models import Export, MeetingList, SeenMeeting
from lastword.gateway.requests import LastChunk, MeetingEdit, NewMeeting
from lastword.gateway.seen import Show
from lastword.schemas.vocabulary import ChangeKind
from lastword.storage import meetings, review, runs, vocabulary
from lastword.storage.errors import Unavailable

router = APIRouter(prefix="/api/meetings", tags=["meetings"])

UTC = ZoneInfo("UTC")
UNTITLED = "Untitled meeting"


@router.post("")
def create_meeting(new: NewMeeting, user: User, services: Backend, absent: Absent) -> SeenMeeting:
    meeting_id = meetings.new_id()
    fields = new.model_dump(exclude={"vocabulary", "keep_audio"})
    fields["title"] = new.title or UNTITLED
    preferences = meetings.Preferences(**fields)
    window_ms = round(services.settings.window_s * 1000)
    keep_audio_s = services.settings.keep_audio_s if new.keep_audio else None
    with change(services, meeting_id) as db:
        meetings.create(db, meeting_id, user, preferences, window_ms, keep_audio_s or None)
        vocabulary.save(db, meeting_id, new.vocabulary)
    return seen.meeting(services, meeting_id, user, absent)


@router.get("")
def list_meetings(
    user: User,
    services: Backend,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> MeetingList:
    """The caller's meetings and those shared with them, newest first."""
    with services.database.snapshot() as db:
        rows = meetings.visible_to(db, user, limit, offset)
        return MeetingList(meetings=seen.summaries(db, rows, user))


@router.get("/{meeting_id}")
def get_meeting(show: Show) -> SeenMeeting:
    return show()


@router.patch("/{meeting_id}")
def edit_meeting(
    meeting_id: MeetingId, edit: MeetingEdit, services: Backend, show: Show
) -> SeenMeeting:
    """Change the fields that are given. A hint counts if it comes before diarization."""
    with change(services, meeting_id) as db:
        before = meetings.lock(db, meeting_id)
        after = replace(before, **edit.model_dump(exclude_unset=True))
        after = replace(after, title=after.title or UNTITLED)
        meetings.update(db, after)
        if after.title != before.title:
            review.note(db, before, ChangeKind.TITLE, "", before.title, after.title)
    return show()


@router.post("/{meeting_id}/end")
def end_meeting(
    meeting_id: MeetingId, services: Backend, show: Show, last: LastChunk | None = None
) -> SeenMeeting:
    """End the meeting. Safe to repeat, and a repeat can name the last chunk."""
    with change(services, meeting_id) as db:
        runs.end(db, meeting_id, last.last_seq if last else None)
    return show()


@router.get("/{meeting_id}/export", response_model=Export)
def export_meeting(
    meeting_id: MeetingId,
    services: Backend,
    absent: Absent,
    format: ExportFormat = ExportFormat.JSON,
    tz: Annotated[ZoneInfo, Query(description="For clock times, such as `Asia/Seoul`.")] = UTC,
) -> Response:
    """The meeting with its transcript so far."""
    export = views.export(services.database, meeting_id, absent)
    headers = {
        "Content-Disposition": exports.content_disposition(export, format),
        "X-Content-Type-Options": "nosniff",
    }
    return Response(exports.render(export, format, tz), 200, headers, exports.media_type(format))


@router.delete("/{meeting_id}/audio", status_code=202)
def abandon_audio(meeting_id: OwnMeetingId, services: Backend, show: Show) -> SeenMeeting:
    """Delete an ended meeting's audio now, kept or not. What is not transcribed becomes gaps."""
    with change(services, meeting_id) as db:
        meetings.abandon(db, meeting_id)
    return show()


@router.delete("/{meeting_id}", status_code=204)
def erase_meeting(meeting_id: OwnMeetingId, services: Backend) -> None:
    """Erase the meeting, its words and its audio, at any stage."""
    with change(services, meeting_id) as db:
        meetings.erase(db, meeting_id)
    with suppress(Unavailable):  # The deleter does this too, and keeps at it.
        services.store.purge(f"{meeting_id}/")
