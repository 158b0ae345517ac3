"""An upload streams to the object store, and is checked there before the meeting takes it."""

from collections.abc import AsyncIterator
from uuid import uuid4

from fastapi.concurrency import run_in_threadpool

from lastword import audio
from lastword.gateway.access import change
from lastword.storage import runs
from lastword.storage.errors import Conflict, NotFound
from lastword.storage.objects import Missing
from lastword.storage.services import Services


async def receive(services: Services, meeting_id: str, body: AsyncIterator[bytes]) -> None:
    room_ms = await run_in_threadpool(_room_ms, services, meeting_id)
    key = f"{meeting_id}/upload-{uuid4().hex}"
    writer = await run_in_threadpool(services.store.writer, key)
    try:
        async for piece in body:
            await run_in_threadpool(writer.write, piece)
        await run_in_threadpool(writer.commit)
        await run_in_threadpool(_adopt, services, meeting_id, key, room_ms)
    except Missing:  # Its audio was deleted under the writer.
        raise Conflict("The meeting ended, or was erased, while the file was coming in.") from None
    finally:
        await run_in_threadpool(writer.abort)


def _room_ms(services: Services, meeting_id: str) -> int:
    with services.database.transaction() as db:
        runs.next_index(db, meeting_id)  # Refuse now, and not after gigabytes.
        return round(services.settings.max_meeting_s * 1000) - runs.audio_ms(db, meeting_id)


def _adopt(services: Services, meeting_id: str, key: str, room_ms: int) -> None:
    try:
        with services.store.open(key) as file:
            audio.check_upload(file, room_ms)
        with change(services, meeting_id) as db:
            runs.add_upload(db, meeting_id, audio.UPLOAD_MIME_TYPE, key)
    except (audio.BadAudio, Conflict, NotFound):
        # Only after a clear refusal: an outage can hide a commit that went through.
        services.store.delete(key)
        raise
