"""The real pipeline with no Whisper in it, and endless audio to send through it.

Run as a program, it is the recogniser's worker around a stub.
"""

import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from unittest.mock import patch

import numpy as np

from benchmarks import harness
from lastword import audio
from lastword.cli.stack import Stack
from lastword.processors import window_transcribe
from lastword.processors.speech.recogniser import Heard, Line, Recogniser, Word
from lastword.processors.workers import transcribe_with
from lastword.schemas.settings import Settings
from lastword.storage.services import connect
from tests import recorder, voices

CHUNK_S, WINDOW_S = 5, 60
CHUNKS_PER_WINDOW = WINDOW_S // CHUNK_S
ROLES = ("gateway", "stream", "housekeeping")
SENTENCE = "We agreed that the new budget goes to the board before the end of March."
LINE_MS = 5_000

_STAMP = re.compile(b"(?<=%b)...." % (recorder.CLUSTER + recorder.UNKNOWN_SIZE + b"\xe7\x84"), re.S)


def chunk(seq: int) -> bytes:
    """Any chunk of a recording that repeats one minute of speech for ever."""
    minutes, index = divmod(seq - 1, CHUNKS_PER_WINDOW) if seq else (0, -1)

    def later(stamp: re.Match[bytes]) -> bytes:
        return (int.from_bytes(stamp[0]) + minutes * WINDOW_S * 1000).to_bytes(4)

    return _STAMP.sub(later, _first_chunks()[index + 1])


@cache
def _first_chunks() -> list[bytes]:
    turn = np.concatenate([voices.say(SENTENCE), voices.silence(0.6)])
    return recorder.record(np.resize(turn, (WINDOW_S + 3 * CHUNK_S) * audio.RATE), chunk_s=CHUNK_S)


@dataclass(frozen=True)
class Pipeline:
    stack: Stack
    workers: list[subprocess.Popen]

    def usage(self) -> dict[str, tuple[float, float]]:
        """Each part's CPU seconds so far, and its gigabytes now."""
        names = ("postgres", "kafka", *ROLES)
        pids = {name: [self.stack.pid(name)] for name in names}
        pids["recogniser"] = [worker.pid for worker in self.workers]
        return {name: (harness.cpu_s(*it), harness.memory_gb(*it)) for name, it in pids.items()}


@contextmanager
def running(*, decoding: bool, workers: int = 1) -> Iterator[Pipeline]:
    """Without `decoding` the worker fetches a window's chunks, but does not listen to them."""
    command = [sys.executable, "-m", __spec__.name, *(["--decode"] if decoding else [])]
    with ExitStack() as cleanup:
        roles = (*ROLES, "uploads", "minutes")
        stack = cleanup.enter_context(harness.running(roles, window_s=WINDOW_S, diarizer="none"))
        environment = stack.environment | {"OPENBLAS_NUM_THREADS": "1"}
        started = []
        for _ in range(workers):
            started.append(cleanup.enter_context(subprocess.Popen(command, env=environment)))
            cleanup.callback(started[-1].terminate)
        chunk(0)
        stack.wait_until_ready()
        yield Pipeline(stack, started)


class Stub(Recogniser):
    """It hears 180 words a minute, so that there is as much to store as in a real meeting."""

    def transcribe(self, samples: audio.Samples, **_: object) -> Heard:
        starts_ms = range(0, len(samples) // audio.SAMPLES_PER_MS - LINE_MS + 1, LINE_MS)
        return Heard([_line(start_ms) for start_ms in starts_ms], [])

    def check(self) -> None:
        pass


def _line(start_ms: int) -> Line:
    words = tuple(
        Word(start_ms + 300 * n, start_ms + 300 * (n + 1), f" {text}")
        for n, text in enumerate(SENTENCE.split())
    )
    return Line(start_ms, words[-1].end_ms, SENTENCE, "en", words)


def _fetch_only(
    recording: audio.Recording, chunks: Iterator[tuple[int, bytes]], start_ms: int, end_ms: int
) -> audio.Decoded:
    *_, (_, last) = chunks
    end_ms = end_ms or recording.place(last).end_ms
    samples = np.broadcast_to(np.float32(0), (end_ms - start_ms) * audio.SAMPLES_PER_MS)
    return audio.Decoded(samples, [], end_ms)


def main() -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    if "--decode" not in sys.argv:
        patch.object(audio.Recording, "decode", _fetch_only).start()
        patch.object(window_transcribe, "find_cut", lambda _: 10_000).start()
    with connect(Settings()) as services:
        transcribe_with(Stub(), services, stop)


if __name__ == "__main__":
    main()
