"""A stand-in for Soniox's real-time API on loopback, written from its docs and its SDK.

It really listens, so that audio sent twice or at a wrong offset shows: each word is a tone.

    samples, starts_ms = speech("Good morning.", 1.5, "We begin.")    # A number is a silence.
    with SonioxServer() as server:      # server.settings are the installation's.
        server.drops = [("We", None)]   # Hang up on hearing this word; a code sends an error first.
"""

import json
import threading
from dataclasses import dataclass, field

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

KEY = "soniox-key"
LANGUAGES = ("en", "ko")
RATE = 16_000
FRAME_MS, WORD_MS, GAP_MS = 20, 240, 120
FINAL_AFTER_MS, ENDPOINT_MS = 600, 1000
_WORDS = []


def speech(*parts):
    """The samples, and where each sentence starts."""
    pieces, starts_ms = [], {}
    for part in parts:
        if not isinstance(part, str):
            pieces.append(np.zeros(round(part * RATE)))
            continue
        starts_ms[part] = sum(map(len, pieces)) * 1000 // RATE
        for word in part.split():
            if word not in _WORDS:
                _WORDS.append(word)
            hertz = 400 + 100 * _WORDS.index(word)
            tone = np.sin(2 * np.pi * hertz * np.arange(WORD_MS * RATE // 1000) / RATE)
            pieces += [0.3 * tone, np.zeros(GAP_MS * RATE // 1000)]
    return np.concatenate(pieces).astype(np.float32), starts_ms


def words_in(samples):
    """Each tone's start, end and word. Even a scrap of one is heard as the whole word."""
    size = FRAME_MS * RATE // 1000
    loud = samples[: len(samples) // size * size].reshape(-1, size).std(axis=1) > 0.07
    words = []
    for first, end in np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2):
        hertz = np.abs(np.fft.rfft(samples[first * size : end * size], RATE)).argmax()
        word = _WORDS[round((hertz - 400) / 100) % len(_WORDS)]
        words.append((int(first) * FRAME_MS, int(end) * FRAME_MS, word))
    return words


@dataclass
class Stream:
    start: dict
    samples: np.ndarray = field(default_factory=lambda: np.zeros(0))
    controls: list = field(default_factory=list)
    closed: bool = False
    _sent_tokens: int = 0
    _unended: bool = False

    @property
    def length_ms(self):
        return len(self.samples) * 1000 // RATE

    def response(self, finalize=False):
        tokens = []
        for start_ms, end_ms, word in words_in(self.samples):  # Each comes in two halves.
            middle_ms = (start_ms + end_ms) // 2
            tokens.append({"text": f" {word[:1]}", "start_ms": start_ms, "end_ms": middle_ms})
            tokens.append({"text": word[1:], "start_ms": middle_ms, "end_ms": end_ms})
        final_ms = self.length_ms if finalize else max(0, self.length_ms - FINAL_AFTER_MS)
        quiet = bool(tokens) and self.length_ms - tokens[-1]["end_ms"] >= ENDPOINT_MS
        tokens = [it | {"is_final": it["end_ms"] <= final_ms} for it in tokens[self._sent_tokens :]]
        self._sent_tokens += sum(it["is_final"] for it in tokens)
        self._unended |= bool(tokens)
        if finalize or (quiet and self._unended):
            tokens.append({"text": "<fin>" if finalize else "<end>", "is_final": True})
            self._unended = False
        progress = {"final_audio_proc_ms": final_ms, "total_audio_proc_ms": self.length_ms}
        return {"tokens": tokens, **progress}


class SonioxServer:
    def __init__(self):
        self.streams = []
        self.drops = []
        self.answers = True

    @property
    def settings(self):
        port = self._server.socket.getsockname()[1]
        return {"soniox_key": KEY, "soniox_url": f"ws://127.0.0.1:{port}/transcribe-websocket"}

    def __enter__(self):
        self._server = serve(self._serve, "127.0.0.1", 0, process_request=self._redirect)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _redirect(self, socket, request):
        if request.path.endswith("/moved"):
            response = socket.respond(307, "")
            response.headers["Location"] = self.settings["soniox_url"]
            return response
        return None

    def _serve(self, socket):
        stream = Stream(json.loads(socket.recv()))
        self.streams.append(stream)
        try:
            if error := self._refusal(socket, stream.start) or self._listen(socket, stream):
                code, message = error
                socket.send(
                    json.dumps({"tokens": [], "error_code": code, "error_message": message})
                )
        except ConnectionClosed:
            pass
        finally:
            stream.closed = True

    def _refusal(self, socket, start):
        if socket.request.headers.get("Authorization") != f"Bearer {KEY}" or "api_key" in start:
            return 401, "Invalid API key."
        if not start["model"].startswith("stt-rt-"):
            return 400, "Invalid model specified."
        if [start[it] for it in ("audio_format", "sample_rate", "num_channels")] != _PCM:
            return 400, "Audio decode error"
        if any(language not in LANGUAGES for language in start.get("language_hints", [])):
            return 400, "Invalid language hint."
        if len(json.dumps(start.get("context"), ensure_ascii=False)) > 10_000:
            return 400, "Context is too long (max length 10000)."
        return None

    def _listen(self, socket, stream):
        while message := socket.recv():
            if isinstance(message, str):
                stream.controls.append(json.loads(message)["type"])
            else:
                stream.samples = np.append(stream.samples, np.frombuffer(message, "<i2") / 32768)
            if self.drops and self.drops[0][0] in [word for *_, word in words_in(stream.samples)]:
                if code := self.drops.pop(0)[1]:
                    return code, "Cannot continue request (code 1). Please restart the request."
                return socket.socket.shutdown(2)
            if self.answers:
                socket.send(json.dumps(stream.response(stream.controls[-1:] == ["finalize"])))
        stream.controls.append("end")
        return socket.send(json.dumps({"tokens": [], "finished": True}))


_PCM = ["pcm_s16le", RATE, 1]
