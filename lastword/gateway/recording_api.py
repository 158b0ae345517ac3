"""Audio comes in: a recorder's runs and chunks, or an uploaded file."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from lastword import audio
from lastword.gateway import uploads
from lastword.gateway.access import Backend, MeetingId, change
from lastword.gateway.models import OpenedRun, SeenMeeting
from lastword.gateway.requests import LastChunk, NewRun, RunIndex, Seq
from lastword.gateway.seen import Show
from lastword.storage import runs

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["recording"])

BINARY_BODY: dict[str, Any] = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


@router.post("/runs", responses={409: {"description": "A run is open, or the meeting has ended."}})
def open_run(meeting_id: MeetingId, new: NewRun, services: Backend) -> OpenedRun:
    """Start or resume recording."""
    audio.check_mime_type(new.mime_type)
    with change(services, meeting_id) as db:
        return OpenedRun(run=runs.open_next(db, meeting_id, new.mime_type, new.age_ms))


@router.put(
    "/runs/{run}/chunks/{seq}",
    status_code=204,
    openapi_extra=BINARY_BODY,
    responses={
        409: {"description": "Other bytes were stored under this number."},
        410: {"description": "The chunk can no longer be transcribed."},
        413: {"description": "The chunk is too large, or its timestamps are out of range."},
    },
)
async def put_chunk(
    meeting_id: MeetingId, run: RunIndex, seq: Seq, request: Request, services: Backend
) -> None:
    """Store one of the recorder's blobs. Chunks may come twice, late or out of order."""
    body = _limited(request, services.settings.max_chunk_bytes, "A chunk")
    data = b"".join([piece async for piece in body])
    await run_in_threadpool(request.app.state.ingest.put, meeting_id, run, seq, data)


@router.post("/runs/{run}/close")
def close_run(
    meeting_id: MeetingId,
    run: RunIndex,
    services: Backend,
    show: Show,
    last: LastChunk | None = None,
) -> SeenMeeting:
    """Pause the meeting. Safe to repeat, and a repeat can name the last chunk."""
    with change(services, meeting_id) as db:
        runs.close(db, meeting_id, run, last.last_seq if last else None)
    return show()


@router.put(
    "/upload",
    status_code=202,
    openapi_extra=BINARY_BODY,
    responses={
        409: {"description": "A run is open, or the meeting has ended."},
        413: {"description": "The file is too large."},
    },
)
async def upload_file(
    meeting_id: MeetingId, request: Request, services: Backend, show: Show
) -> SeenMeeting:
    """Add an audio or video file as the meeting's last run, and end the meeting."""
    body = _limited(request, services.settings.max_upload_bytes, "An upload")
    await uploads.receive(services, meeting_id, body)
    return await run_in_threadpool(show)


async def _limited(request: Request, limit: int, what: str) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"{what} may have at most {limit / 1024**2:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    async for piece in request.stream():
        limit -= len(piece)
        if limit < 0:
            raise too_large
        yield piece
