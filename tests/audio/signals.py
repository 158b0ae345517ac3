"""Test sounds, and ways to compare them."""

import io
from functools import cache

import numpy as np

from lastword.audio import PRE_ROLL_MS, RATE, UPLOAD_MIME_TYPE, Recording, Upload
from tests.recorder import record

HOUR_MS = 3_600_000


def sweep(seconds):
    """A rising tone. No part is like another, so a shift in time shows."""
    t = np.arange(round(seconds * RATE)) / RATE
    return (0.3 * np.sin(2 * np.pi * (200 * t + 15 * t * t))).astype(np.float32)


@cache
def recorded(mime_type):
    """Ten seconds in chunks of one: the recording, its numbered chunks, and all of it decoded."""
    chunks = record(sweep(10), mime_type, chunk_s=1)
    recording = Recording.open(mime_type, chunks[0])
    return recording, list(enumerate(chunks)), recording.decode(enumerate(chunks), 0, None)


def window(recording, chunks, start_ms, end_ms):
    """Decode from only the chunks that a caller has to pass."""
    starts = {n: span.start_ms for n, chunk in chunks if (span := recording.place(chunk))}
    first = max((n for n in starts if starts[n] <= start_ms - PRE_ROLL_MS), default=0)
    last = min((n for n in starts if starts[n] >= end_ms), default=chunks[-1][0])
    return recording.decode([c for c in chunks if first <= c[0] <= last], start_ms, end_ms)


def uploaded(data, max_ms=HOUR_MS):
    """The finished upload, and its chunks decoded."""
    upload = Upload(io.BytesIO(data), max_ms)
    chunks = list(upload)
    return upload, Recording.open(UPLOAD_MIME_TYPE, chunks[0]).decode(enumerate(chunks), 0, None)


def part(samples, start_ms, end_ms):
    return samples[start_ms * RATE // 1000 : end_ms * RATE // 1000]


def likeness(one, other):
    """1 for the same wave at any loudness."""
    one, other = (x[: min(len(one), len(other))].astype(float) for x in (one, other))
    return (one * other).sum() / np.sqrt((one**2).sum() * (other**2).sum())


def sweep_time_ms(samples, at_ms):
    """Which moment of the sweep is heard here, judged by its pitch."""
    heard = part(samples, at_ms - 200, at_ms + 200)
    pitch = np.abs(np.fft.rfft(heard * np.hanning(len(heard)), RATE * 10)).argmax() / 10
    return (pitch - 200) / 30 * 1000
