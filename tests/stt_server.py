"""A stand-in for an OpenAI-compatible transcription server, on loopback.

It finds the sentences of SAID in the audio by their sound, so its answers follow what was sent.

    with SttServer("vllm") as server:           # LASTWORD_STT_URL is server.url
        server.script = [(429, {})]             # Statuses and bodies for the next requests.
        server.failure = (503, "Down")          # For all of them, until it is None again.
        server.failures = {SAID[0]: (500, "")}  # For those with this sentence. HANG_UP is one too.
        server.tamper = lambda found, request: found[1:]    # Changes what it has heard.
"""

import email
import io
import json
import threading
import wave
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from scipy.signal import correlate

from tests.voices import RATE, say

SAID = ("The budget is ready.", "Bring an umbrella.", "See you on Friday.")
HANG_UP = 0, ""
UNSUPPORTED = 400, {"error": {"message": "response_format is not compatible with this model"}}


def sentences_in(samples):
    """Each one's start and end, in seconds, and its text."""
    found = []
    for text in SAID:
        voice = say(text)
        if len(voice) > len(padded := np.pad(samples, RATE // 2)):
            continue
        at = correlate(padded, voice, "valid", "fft").argmax()
        if np.corrcoef(padded[at : at + len(voice)], voice)[0, 1] > 0.6:
            found.append((at / RATE - 0.5, (at + len(voice)) / RATE - 0.5, text))
    return sorted(found)


def _timed(found, pieces_of):
    timed = []
    for start, end, text in found:
        pieces = pieces_of(text)
        edges = np.linspace(start, end, len(pieces) + 1)
        timed += [
            {"word": piece, "start": edges[at], "end": edges[at + 1]}
            for at, piece in enumerate(pieces)
        ]
    return timed


def _fragments(text):
    return [part for word in text.split() for part in (f" {word[:2]}", word[2:]) if part]


def answer(dialect, request, found):
    text = " ".join(text for *_, text in found)
    if request["response_format"] == "json":
        return 200, {"text": text}
    if dialect == "text_only" or (dialect == "vllm" and "timestamp_granularities[]" in request):
        return UNSUPPORTED
    segments = [
        {"start": start, "end": end, "text": f" {text}", "avg_logprob": -0.2, "no_speech_prob": 0}
        for start, end, text in found
    ]
    reply = {"text": text, "language": "en", "segments": segments}
    if dialect == "openai":  # Its words have neither spaces nor punctuation.
        reply |= {"language": "english", "words": _timed(found, lambda it: it[:-1].split())}
    if dialect == "whisper_cpp":
        for segment, sentence in zip(segments, found, strict=True):
            segment["words"] = _timed([sentence], _fragments)
        reply |= {"language": "English", "text": f" {text}\n [BLANK_AUDIO]\n"}
    if dialect == "bare":
        reply = {"segments": [{"start": a, "end": b, "text": text} for a, b, text in found]}
    if dialect == "one_segment":
        reply["segments"] = [{"start": 0, "end": request["seconds"], "text": text}]
    return 200, reply


class SttServer:
    def __init__(self, dialect="openai"):
        self.dialect = dialect
        self.models = ["gpt-5", "gpt-transcribe", "whisper-1"]  # None: it has no such route.
        self.script, self.failure, self.failures = [], None, {}
        self.tamper = lambda found, request: found
        self.requests = []

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stt = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def transcribe(self, request):
        with wave.open(io.BytesIO(request.pop("file"))) as file:
            assert (file.getframerate(), file.getnchannels()) == (RATE, 1)
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        self.requests.append(request := request | {"seconds": len(samples) / RATE})
        if failure := self.script.pop(0) if self.script else self.failure:
            return failure
        found = self.tamper(sentences_in(samples) if samples.any() else [], request)
        failures = (self.failures[text] for *_, text in found if text in self.failures)
        return next(failures, None) or answer(self.dialect, request, found)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if (models := self.server.stt.models) is None:
            return self._send(404, "Not found")
        return self._send(200, {"object": "list", "data": [{"id": each} for each in models]})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/v1/audio/transcriptions":
            return self._send(404, "Not found")
        form = email.message_from_bytes(
            f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body
        )
        request = {"key": self.headers["Authorization"]}
        for part in form.get_payload():
            name = part.get_param("name", header="Content-Disposition")
            value = part.get_payload(decode=True)
            request[name] = value if name == "file" else value.decode()
        return self._send(*self.server.stt.transcribe(request))

    def _send(self, status, body, headers=None):
        if (status, body) == HANG_UP:
            return
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(status)
            for name, value in ({"Content-Length": len(data)} | (headers or {})).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
