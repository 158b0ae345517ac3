"""Speech that is cheap to recognise: one tone a second, whose pitch is the number of a word.

The recogniser reads the samples that it is given, so a word that was lost, doubled, cut in two or
moved shows in the transcript. Run as a module, it is a worker on the real loop.
"""

import os
import signal
import threading
import time
from contextlib import suppress

import numpy as np

from lastword.cli.logs import log_to_stderr
from lastword.processors.speech.recogniser import Heard, Line, Word
from lastword.schemas.settings import Settings

RATE = 16_000
FRAME_MS = 10
LOWEST_HZ, STEP_HZ = 400, 25
POISON = 120  # This word kills the process that hears it.


def speak(numbers):
    samples = np.zeros((len(numbers), RATE), np.float32)
    at_s = np.arange(int(0.3 * RATE)) / RATE
    for second, number in zip(samples, numbers, strict=True):
        # Late in its second, so that the last word is in the recording's last moments.
        start = int(0.65 * RATE)
        second[start : start + len(at_s)] = 0.3 * np.sin(
            2 * np.pi * (LOWEST_HZ + STEP_HZ * number) * at_s
        )
    return samples.ravel()


def hear(samples):
    """Each word's start, end and number."""
    size = RATE * FRAME_MS // 1000
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    loud = np.pad(frames.std(axis=1) > 0.05, 1)
    for first, last in np.flatnonzero(np.diff(loud)).reshape(-1, 2).tolist():
        pitch_hz = np.abs(np.fft.rfft(frames[first:last].ravel(), RATE)).argmax()
        yield first * FRAME_MS, last * FRAME_MS, round((pitch_hz - LOWEST_HZ) / STEP_HZ)


class Tones:
    at_once = 2

    def transcribe(self, samples, *, language, spoken, progress, vocabulary=()):
        lines = []
        for start_ms, end_ms, number in hear(samples):
            if number == POISON:
                os.kill(os.getpid(), signal.SIGKILL)
            text = f"word{number}"
            lines.append(Line(start_ms, end_ms, text, "en", (Word(start_ms, end_ms, text),)))
        return Heard(lines, [])

    def check(self):
        pass


class Holdable:
    """Whichever job first finds a file `hold` renames it to `held-PID`, and lasts until it goes."""

    def __init__(self, recogniser, folder):
        self._recogniser, self._folder, self.check = recogniser, folder, recogniser.check
        self.at_once = recogniser.at_once

    def transcribe(self, samples, *, progress, **options):
        with suppress(FileNotFoundError):
            held = (self._folder / "hold").rename(self._folder / f"held-{os.getpid()}")
            while held.exists():
                progress()
                time.sleep(0.1)
        return self._recogniser.transcribe(samples, progress=progress, **options)


def work():
    from lastword.processors.workers import transcribe_with
    from lastword.storage.services import connect

    settings, stop, recogniser = Settings(), threading.Event(), Tones()
    log_to_stderr("recogniser")
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    if settings.whisper_model:
        from lastword.processors.speech.whisper import Whisper

        recogniser = Whisper(settings)
    with connect(settings) as services:
        transcribe_with(Holdable(recogniser, settings.data_dir), services, stop)


if __name__ == "__main__":
    work()
