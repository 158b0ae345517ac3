"""Requests to an OpenAI-compatible transcription server, whichever dialect it speaks."""

import asyncio
import io
import re
import time
import wave
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from lastword.audio.pcm import as_pcm
from lastword.audio.terms import RATE, Samples
from lastword.processors.openai_link import Link, open_link
from lastword.processors.speech.outside_replies import Reply
from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable

USUAL_MODEL = "whisper-1"  # Servers with one model ignore the name, and many others know this one.
# From the most detail to the least. Older vLLM and OpenAI's newer models give only the last.
FORMATS: tuple[dict[str, Any], ...] = (
    {"response_format": "verbose_json", "timestamp_granularities": ["word", "segment"]},
    {"response_format": "verbose_json"},
    {"response_format": "json"},
)
MAX_RETRY_AFTER_S = 60
_REJECTIONS = (400, 413, 415, 422, 501)
_TRANSCRIBES = re.compile(r"whisper|transcribe|voxtral|parakeet|\basr\b", re.IGNORECASE)
_NARROW = re.compile(r"\.en\b|distil|diarize|realtime", re.IGNORECASE)


class Rejected(Exception):
    """The server will not take this request, though it may take others."""


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model]


class Server:
    """What is learnt of it is shared between windows, and forgotten when it stops answering."""

    def __init__(self, settings: Settings, timeout_s: float) -> None:
        self._settings, self._timeout_s = settings, timeout_s
        self._model = settings.stt_model
        self._format = 0
        self._quiet_until_s = 0.0

    @property
    def gives_times(self) -> bool:
        return self._format < len(FORMATS) - 1

    def link(self, progress: Callable[[], None]) -> AbstractContextManager[Link]:
        key = self._settings.stt_key
        return open_link(self._settings.stt_url, key.get_secret_value() if key else "", progress)

    def transcribe(self, link: Link, samples: Samples, hints: dict[str, Any]) -> Reply:
        """Asks more and more plainly, and at last without the hints."""
        try:
            return self._reply(link, ("speech.wav", _wav(samples), "audio/wav"), hints)
        except (Rejected, Unavailable):  # It may come back with another model.
            self._model, self._format = self._settings.stt_model, 0
            raise

    def _reply(self, link: Link, file: tuple[str, bytes, str], hints: dict[str, Any]) -> Reply:
        create = link.client.with_raw_response.audio.transcriptions.create
        self._model = model = self._model or _likeliest(self._listed(link))
        tries = [
            (number, FORMATS[number] | these)
            for these in ([hints, {}] if hints else [{}])
            for number in range(self._format, len(FORMATS))
        ]
        while True:
            number, options = tries.pop(0)
            try:
                body = self._send(link, create, file=file, model=model, **options)
            except Rejected:
                if not tries:
                    raise
            else:
                self._format = number
                with suppress(ValidationError):  # Its message would quote the words.
                    return Reply.model_validate_json(body)
                raise _outage("does not answer with a transcript: check LASTWORD_STT_URL")

    def _listed(self, link: Link) -> list[str]:
        """A server need not have a list. If it is down, the next request finds that out."""
        with suppress(Rejected, Unavailable, ValidationError):
            body = self._send(link, link.client.with_raw_response.models.list)
            return [model.id for model in _Models.model_validate_json(body).data]
        return []

    def _send(self, link: Link, call: Callable[..., Awaitable[Any]], **arguments: Any) -> bytes:
        """A rate limit is sat out once, or a window of many requests might never get through."""
        outcome = link.wait(self._outcome(call, arguments))
        if isinstance(outcome, Unavailable) and self._quiet_until_s > time.monotonic():
            outcome = link.wait(self._outcome(call, arguments))
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _outcome(
        self, call: Callable[..., Awaitable[Any]], arguments: dict[str, Any]
    ) -> bytes | Exception:
        # Failures are returned, so that the library's, which quote the server, are in no chain.
        await asyncio.sleep(self._quiet_until_s - time.monotonic())
        try:
            async with asyncio.timeout(self._timeout_s):
                return bytes((await call(**arguments)).content)
        except openai.APIStatusError as error:
            with suppress(ValueError):
                asked_s = float(error.response.headers.get("retry-after", ""))
                self._quiet_until_s = time.monotonic() + min(MAX_RETRY_AFTER_S, asked_s)
            return _failure(error.status_code)
        except openai.APIConnectionError:
            return _outage("cannot be reached: check that it is running at LASTWORD_STT_URL")
        except TimeoutError:
            return _outage("does not answer in time: see its log, or lower LASTWORD_STT_AT_ONCE")


def _failure(status: int) -> Exception:
    http = f"(HTTP {status})"
    if status in _REJECTIONS:
        fix = "check that LASTWORD_STT_MODEL names a speech model that it serves"
        return Rejected(f"The transcription server rejects the request {http}: {fix}.")
    if status in (401, 403):
        return _outage(f"refuses the key {http}: check LASTWORD_STT_KEY")
    if status in (402, 429):
        return _outage(f"is limiting requests {http}: check the account's quota and credit")
    if status == 408 or status >= 500:
        return _outage(f"is overloaded or failing {http}: see its log")
    fix = "check LASTWORD_STT_MODEL, and that LASTWORD_STT_URL ends in /v1"
    return _outage(f"does not serve the request {http}: {fix}")


def _outage(what: str) -> Unavailable:
    return Unavailable(Service.TRANSCRIPTION_SERVER, f"The transcription server {what}.")


def _likeliest(models: list[str]) -> str:
    """A hosted list is mostly chat models. Whisper comes first, since it gives times."""
    fitting = [model for model in models if len(models) == 1 or _TRANSCRIBES.search(model)]
    fitting.sort(key=lambda model: (bool(_NARROW.search(model)), "whisper" not in model.lower()))
    return fitting[0] if fitting else USUAL_MODEL


def _wav(samples: Samples) -> bytes:
    """The one format that every server reads. The longest request is under 1 MB."""
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(as_pcm(samples))
    return file.getvalue()
