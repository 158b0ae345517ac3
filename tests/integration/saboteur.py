"""A recogniser that does as a test says, on the real worker loop."""

import os
import threading
from contextlib import contextmanager

import numpy as np

from lastword.processors.speech.recogniser import Heard, Line, Word
from lastword.processors.workers import transcribe_with
from lastword.schemas.settings import Settings
from lastword.storage.services import connect
from tests.recorder import record


class Saboteur:
    """It hears one line in each window, as long as the window. `before` runs first each time."""

    def __init__(self, at_once=1):
        self.at_once = at_once
        self.before = lambda progress: None
        self.broken = False
        self.calls = 0
        self.vocabulary = None

    def transcribe(self, samples, *, language, spoken, progress, vocabulary=()):
        self.vocabulary = list(vocabulary)
        self.calls += 1
        self.check()
        self.before(progress)
        end_ms = len(samples) // 16
        line = Line(0, end_ms, "Heard.", "en", (Word(0, end_ms, "Heard."),))
        return Heard([line] if end_ms else [], [])

    def check(self):
        if self.broken:
            raise RuntimeError("broken")

    @contextmanager
    def working(self, settings):
        stop = threading.Event()
        with connect(settings) as services:
            worker = threading.Thread(target=transcribe_with, args=[self, services, stop])
            worker.start()
            try:
                yield self
            finally:
                stop.set()
                worker.join()


def hum(seconds, chunk_s=1):
    samples = 0.1 * np.sin(np.arange(seconds * 16_000, dtype=np.float32) / 10)
    return record(samples, chunk_s=chunk_s)


if __name__ == "__main__":  # A worker that dies holding its first job.
    doomed = Saboteur()
    doomed.before = lambda progress: os._exit(9)
    with doomed.working(Settings()):
        threading.Event().wait()
