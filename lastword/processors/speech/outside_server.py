"""Requests to an OpenAI-compatible transcription server, whichever dialect it speaks."""

import asyncio
import io
import re
import time
import wave
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

import numpy as np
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
_OVERLOADS = (408, 503, 504)
_UNREACHABLE = "cannot be reached: check that it is running at LASTWORD_STT_URL"
_TRANSCRIBES = re.compile(r"whisper|transcribe|voxtral|parakeet|\basr\b", re.IGNORECASE)
_NARROW = re.compile(r"\.en\b|distil|diarize|realtime", re.IGNORECASE)


class Failed(Exception):
    """The server has failed on this request, though it may take others."""


class Rejected(Failed):
    """It says that the request is at fault."""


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
        self._in_doubt = False

    @property
    def gives_times(self) -> bool:
        return self._format < len(FORMATS) - 1

    def link(self, progress: Callable[[], None]) -> AbstractContextManager[Link]:
        key = self._settings.stt_key
        return open_link(self._settings.stt_url, key.get_secret_value() if key else "", progress)

    def transcribe(self, link: Link, samples: Samples, hints: dict[str, Any]) -> Reply:
        """A failure is an outage, unless the server has just taken other audio.

        That is sent first, since audio that crashes the server would take a later check with it.
        """
        if not self._in_doubt:
            with suppress(Failed):
                return self._reply(link, samples, hints)
            self._in_doubt = True
        self.check(link, _decoy(samples))
        reply = self._reply(link, samples, hints)
        self._in_doubt = False
        return reply

    def check(self, link: Link, samples: Samples) -> None:
        try:
            self._reply(link, samples, {})
        except Failed as failure:
            raise Unavailable(Service.TRANSCRIPTION_SERVER, str(failure)) from None

    def _reply(self, link: Link, samples: Samples, hints: dict[str, Any]) -> Reply:
        try:
            return self._ask(link, ("speech.wav", _wav(samples), "audio/wav"), hints)
        except (Failed, Unavailable):  # It may come back with another model.
            self._model, self._format = self._settings.stt_model, 0
            raise

    def _ask(self, link: Link, file: tuple[str, bytes, str], hints: dict[str, Any]) -> Reply:
        """More and more plainly, and at last without the hints."""
        create = link.client.with_raw_response.audio.transcriptions.create
        self._model = model = self._model or _likeliest(self._listed(link))
        tries = [
            (number, FORMATS[number] | these)
            for these in ([hints, {}] if hints else [{}])
            for number in range(self._format, len(FORMATS))
        ]
        is_dialect = True  # A passing fault must not cost every later window its times.
        while True:
            number, options = tries.pop(0)
            try:
                reply = _read(self._send(link, create, file=file, model=model, **options))
            except Failed as failure:
                is_dialect &= isinstance(failure, Rejected)
                if not tries:
                    raise
            else:
                if is_dialect:
                    self._format = number
                return reply

    def _listed(self, link: Link) -> list[str]:
        """A server need not have a list. If it is down, the next request finds that out."""
        with suppress(Failed, Unavailable, ValidationError):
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
        except openai.APITimeoutError:  # Only connecting has the library's timeout.
            return _outage(_UNREACHABLE)
        except openai.APIConnectionError:
            return Failed(_about(_UNREACHABLE))
        except TimeoutError:
            return _outage("does not answer in time: see its log, or lower LASTWORD_STT_AT_ONCE")


def _read(body: bytes) -> Reply:
    with suppress(ValidationError):  # Its message would quote the words.
        # A server that lists tokens as words can cut a character in two.
        return Reply.model_validate_json(body.decode(errors="replace"))
    raise Failed(_about("does not answer with a transcript: check LASTWORD_STT_URL"))


def _decoy(samples: Samples) -> Samples:
    """Other audio that is as much work. Silence would not do: a server may skip its model."""
    return np.pad(samples[::-1], RATE // 4)


def _failure(status: int) -> Exception:
    http = f"(HTTP {status})"
    if status in _REJECTIONS:
        fix = "check that LASTWORD_STT_MODEL names a speech model that it serves"
        return Rejected(_about(f"rejects the request {http}: {fix}"))
    if status in (401, 403):
        return _outage(f"refuses the key {http}: check LASTWORD_STT_KEY")
    if status in (402, 429):
        return _outage(f"is limiting requests {http}: check the account's quota and credit")
    if status in _OVERLOADS:
        return _outage(f"is overloaded or starting {http}: see its log")
    if status >= 500:
        return Failed(_about(f"is failing {http}: see its log"))
    fix = "check LASTWORD_STT_MODEL, and that LASTWORD_STT_URL ends in /v1"
    return _outage(f"does not serve the request {http}: {fix}")


def _outage(what: str) -> Unavailable:
    return Unavailable(Service.TRANSCRIPTION_SERVER, _about(what))


def _about(what: str) -> str:
    return f"The transcription server {what}."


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
