"""What pyannoteAI calls. Nobody is signed in here: a ticket or a signature stands for that."""

import base64
import hmac
import io
import time
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError

from lastword.gateway.access import Backend, change
from lastword.storage import submissions
from lastword.storage.errors import TooLate
from lastword.storage.objects import Missing

TOLERANCE_S = 300
PIECE_BYTES = 256 * 1024


def _in_use(services: Backend) -> None:
    if services.settings.pyannoteai_webhook_secret is None:
        raise HTTPException(404, "This installation does not use pyannoteAI.")


router = APIRouter(tags=["pyannoteAI"], dependencies=[Depends(_in_use)])


class _Notice(BaseModel):
    job_id: str = Field(alias="jobId", pattern=r"^[!-~]{1,200}$")
    status: str


async def _signed_notice(request: Request, services: Backend) -> _Notice:
    assert services.settings.pyannoteai_webhook_secret is not None
    secret = services.settings.pyannoteai_webhook_secret.get_secret_value()
    body, stamp = await request.body(), request.headers.get("x-request-timestamp", "")
    digest = hmac.digest(secret.encode(), f"v0:{stamp}:".encode() + body, "sha256")
    given = request.headers.get("x-signature", "").encode()
    # The service's docs say base64, and their example compares hex.
    spellings = (digest.hex().encode(), base64.b64encode(digest))
    if not any(hmac.compare_digest(given, spelling) for spelling in spellings):
        raise HTTPException(401, "The signature is wrong.")
    if not stamp.isdecimal() or abs(time.time() - float(stamp)) > TOLERANCE_S:
        raise HTTPException(401, "The timestamp is too far from now.")
    try:
        return _Notice.model_validate_json(body)
    except ValidationError:
        raise HTTPException(422, "The body needs a jobId and a status.") from None


@router.post(submissions.WEBHOOK_PATH)
def hear_from_pyannoteai(
    notice: Annotated[_Notice, Depends(_signed_notice)], services: Backend
) -> dict[str, bool]:
    """A job is over. An unknown one gets 404, so a webhook that overtook its record comes again."""
    with services.database.transaction() as db:
        meeting_id = submissions.meeting_of(db, notice.job_id)
    if notice.status in ("succeeded", "failed", "canceled"):
        with change(services, meeting_id) as db:
            submissions.answer(db, meeting_id, notice.job_id)
    return {"received": True}


@router.get(submissions.AUDIO_PATH, response_class=StreamingResponse)
def give_audio_to_pyannoteai(
    services: Backend, ticket: Annotated[str, Query(max_length=100)] = ""
) -> StreamingResponse:
    """The assembled file, while the job that it was given to is waited for."""
    with services.database.transaction() as db:
        key = submissions.assembled_key(submissions.opened_by(db, ticket))
    try:
        with services.store.open(key) as file:
            size = file.seek(0, io.SEEK_END)
    except Missing:
        raise TooLate("The audio has been deleted.") from None

    def pieces() -> Iterator[bytes]:
        # Opened for each piece: a caller that stops reading must not keep a deleted file alive.
        for offset in range(0, size, PIECE_BYTES):
            with services.store.open(key) as file:
                file.seek(offset)
                piece = file.read(PIECE_BYTES)
            yield piece

    return StreamingResponse(pieces(), 200, {"Content-Length": str(size)}, "audio/ogg")
