"""Soniox's real-time protocol.

Its own SDK cannot wait for a message with a timeout, and leaves closing the socket to the server.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pydantic import BaseModel, ValidationError
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, reconnect

from lastword.audio.pcm import as_pcm
from lastword.audio.terms import RATE, Samples
from lastword.processors.speech.terms import first_terms
from lastword.schemas.settings import Settings

ENDPOINT, FINALIZED = "<end>", "<fin>"
CONTEXT_BYTES = 8000  # It takes 8,000 tokens, and a token is at least a byte.
PATIENCE_S = 10

_BROKEN = 503
_PROBLEMS = {
    400: "rejects the stream: check LASTWORD_SONIOX_MODEL",
    401: "refuses the key: check LASTWORD_SONIOX_KEY",
    402: "says that the account's balance or budget is spent",
    403: "refuses the key: check LASTWORD_SONIOX_KEY",
    429: "is limiting the rate or the number of streams",
}


class Broken(Exception):
    """The stream is over before its time. The message has none of the service's own words."""

    def __init__(self, code: int = _BROKEN) -> None:
        problem = _PROBLEMS.get(code, "cannot be reached, or has dropped the stream")
        super().__init__(f"Soniox {problem}.")
        self.refused = code in _PROBLEMS


class UnknownLanguage(Broken):
    """It knows fewer languages than a meeting may name."""


class Token(BaseModel):
    """A word, or part of one. Times count from the stream's first sample."""

    text: str
    start_ms: int | None = None
    end_ms: int | None = None
    is_final: bool | None = None


class Response(BaseModel):
    """Final tokens come once. The others replace all that were provisional before."""

    tokens: list[Token] = []
    final_audio_proc_ms: int | None = None
    error_code: int | None = None
    error_message: str | None = None


class _Connector(reconnect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Follows none: the audio goes to the configured host alone."""
        return exc


class Session:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    def send_audio(self, samples: Samples) -> None:
        self._send(as_pcm(samples))

    def keep_alive(self) -> None:
        self._send(json.dumps({"type": "keepalive"}))

    def finalize(self) -> None:
        self._send(json.dumps({"type": "finalize"}))

    def responses(self, for_s: float) -> Iterator[Response]:
        until_s = time.monotonic() + for_s
        while (left_s := until_s - time.monotonic()) > 0:
            try:
                response = Response.model_validate_json(self._socket.recv(left_s))
            except TimeoutError:
                return
            except (ConnectionClosed, ValidationError):
                raise Broken from None
            if "language hint" in (response.error_message or "").lower():
                raise UnknownLanguage
            if response.error_code:
                raise Broken(response.error_code)
            yield response

    def _send(self, message: str | bytes) -> None:
        with suppress(ConnectionClosed):  # The reason is among the responses.
            self._socket.send(message)


@contextmanager
def session(settings: Settings, language: str | None, terms: Sequence[str]) -> Iterator[Session]:
    assert settings.soniox_key
    start = {
        "model": settings.soniox_model,
        "audio_format": "pcm_s16le",
        "sample_rate": RATE,
        "num_channels": 1,
        "enable_endpoint_detection": True,
        "language_hints": language and [language],
        "context": terms and {"terms": first_terms(terms, CONTEXT_BYTES)},
    }
    try:
        with _Connector(
            str(settings.soniox_url),
            additional_headers={
                "Authorization": f"Bearer {settings.soniox_key.get_secret_value()}"
            },
            user_agent_header="lastword",
            proxy=True if settings.soniox_url.scheme == "wss" else None,
            compression=None,
            open_timeout=PATIENCE_S,
            ping_interval=PATIENCE_S,
            ping_timeout=PATIENCE_S,
            close_timeout=1,
        ) as socket:
            socket.send(json.dumps({name: value for name, value in start.items() if value}))
            yield Session(socket)
            with suppress(ConnectionClosed):
                socket.send("")  # The end of the audio.
    except InvalidStatus as refusal:
        raise Broken(refusal.response.status_code) from None
    except (OSError, WebSocketException):
        raise Broken from None


def problem(settings: Settings) -> str | None:
    """Opens a stream and sends it no audio: a wrong key or model is refused at once."""
    try:
        with session(settings, None, ()) as stream:
            list(stream.responses(for_s=1))
    except Broken as error:
        return str(error)
    return None
