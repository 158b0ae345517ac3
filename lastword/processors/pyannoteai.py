"""pyannoteAI's hosted diarization. Its SDK is not used: it has no timeouts."""

import io
import math
import time
from typing import Any
from urllib.parse import quote

import httpx

from lastword.processors.progress import Progress
from lastword.processors.proxies import may_use_proxy
from lastword.processors.speakers.turns import Turn, make_turns
from lastword.schemas.settings import Settings
from lastword.storage import meetings, submissions
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services

TIMEOUT_S = 30
RETRY_S = 1
MAX_FILE_BYTES = 1024**3

_REFUSALS = {
    400: "pyannoteAI refused the request. It needs an https:// LASTWORD_PUBLIC_URL.",
    401: "pyannoteAI refused LASTWORD_PYANNOTEAI_KEY.",
    402: "The pyannoteAI account is out of credit, or has no subscription.",
    403: "pyannoteAI refused LASTWORD_PYANNOTEAI_KEY.",
}


class Away(Exception):
    """An outage or a rate limit."""


class Refused(Exception):
    """Asking again would not help. The message is for people, and never quotes the service."""


def check(settings: Settings) -> str | None:
    """What is wrong, if anything. It sends no audio."""
    try:
        _call(settings, "GET", "/test")
    except Away:
        return "pyannoteAI cannot be reached."
    except Refused as refusal:
        return str(refusal)
    return None


def submit(services: Services, meeting_id: str, job: str, progress: Progress) -> None:
    """Each submission is paid for, so one that is on record is not repeated.

    The service has no idempotency key: if its answer is lost before that, it is asked again.
    """
    settings = services.settings
    with services.database.transaction() as db:
        meeting = meetings.require_audio(db, meeting_id)
        if submissions.accepted(db, meeting_id, job):
            return
        ticket = submissions.begin(db, meeting_id, job, settings.pyannoteai_wait_s)
    request = {
        "url": _address(services, meeting_id, ticket),
        "webhook": f"{settings.public_url}{submissions.WEBHOOK_PATH}",
        "webhookStatusOnly": True,  # A long meeting's turns are more than the gateway takes.
        "exclusive": True,
    } | ({"numSpeakers": meeting.speakers_hint} if meeting.speakers_hint else {})
    remote_id = _call(settings, "POST", "/diarize", request)["jobId"]
    while True:  # The worker's own wait would run the whole job again.
        try:
            with services.database.transaction() as db:
                submissions.accept(db, ticket, remote_id)
            return
        except Unavailable as outage:
            progress(outage.service)
            time.sleep(RETRY_S)


def collect(services: Services, meeting_id: str, job: str) -> list[Turn]:
    with services.database.transaction() as db:
        submission = submissions.accepted(db, meeting_id, job)
    if submission is None:
        raise Refused("PostgreSQL has lost the record of what pyannoteAI was given.")
    result = _call(services.settings, "GET", f"/jobs/{quote(submission.remote_id, safe='')}")
    match result["status"]:
        case "succeeded":
            output = result["output"]
            return make_turns(
                (round(turn["start"] * 1000), round(turn["end"] * 1000), turn["speaker"])
                for turn in output.get("exclusiveDiarization") or output["diarization"]
            )
        case "failed" | "canceled":
            raise Refused("pyannoteAI gave the job up. Check that it can fetch the audio.")
        case _ if submission.answered:  # Its webhook is ahead of its own records.
            raise Away
        case _:
            raise Refused("pyannoteAI did not finish within LASTWORD_PYANNOTEAI_WAIT_S.")


def _address(services: Services, meeting_id: str, ticket: str) -> str:
    """The service wants it to last as long as the job. It dies sooner, with the file."""
    settings, key = services.settings, submissions.assembled_key(meeting_id)
    with services.store.open(key) as file:
        if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
            raise Refused("The audio is over pyannoteAI's limit of 1 GiB.")
    if settings.pyannoteai_via_gateway or not settings.s3_bucket:
        return f"{settings.public_url}{submissions.AUDIO_PATH}?ticket={ticket}"

    from lastword.storage.objects.s3 import S3Store  # boto3 is slow to import.

    assert isinstance(services.store, S3Store)
    return services.store.presign(key, math.ceil(settings.pyannoteai_wait_s))


def _call(settings: Settings, method: str, path: str, body: object = None) -> Any:
    if settings.pyannoteai_key is None:
        raise Refused("LASTWORD_PYANNOTEAI_KEY is not set.")
    headers = {"Authorization": f"Bearer {settings.pyannoteai_key.get_secret_value()}"}
    url = settings.pyannoteai_url.rstrip("/") + path
    try:
        answer = httpx.request(
            method, url, json=body, headers=headers, timeout=TIMEOUT_S, trust_env=may_use_proxy(url)
        )
    except httpx.TransportError:
        raise Away from None
    if answer.is_server_error or answer.status_code in (408, 429):
        raise Away
    if not answer.is_success:
        status = answer.status_code
        raise Refused(_REFUSALS.get(status, f"pyannoteAI answered with HTTP {status}."))
    return answer.json()
