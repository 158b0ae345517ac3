"""Lay decoded frames on the run's timeline, as mono samples at RATE.

Frames go end to end, since following each timestamp's jitter would click. Timestamps still have
the last say: a jump starts a new stretch, and drift is taken up by stretching a second of audio.
"""

import math
import statistics
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np

from lastword.audio.mono import Mixer
from lastword.audio.terms import (
    JITTER_MS,
    JUMP_MS,
    RATE,
    SAMPLES_PER_MS,
    Loss,
    Piece,
    Samples,
    Span,
)

_MAX_STRETCH = 0.1


class Timed(NamedTuple):
    start_ms: float
    frame: av.AudioFrame


def lay_out(frames: Iterable[Timed | Loss]) -> Iterator[Piece]:
    stretch: _Stretch | None = None
    lost = False
    for item in frames:
        if isinstance(item, Loss):
            lost = True
            continue
        start_ms, frame = item
        shape = (frame.sample_rate, frame.format.name, frame.layout.name)
        if stretch is None:
            stretch = _Stretch(start_ms, shape)
        follows = abs(start_ms - stretch.end_ms) <= (JITTER_MS if lost else JUMP_MS)
        if not follows or shape != stretch.shape:
            yield from stretch.finish()
            stretch = _Stretch(stretch.end_ms if follows else start_ms, shape)
        yield from stretch.add(start_ms, frame)
        lost = False
    if stretch is not None:
        yield from stretch.finish()


def render(pieces: Iterable[Piece], span: Span) -> tuple[Samples, list[Span]]:
    """The sum of the pieces within the span, and the parts of the span that they cover."""
    first, last = span.start_ms * SAMPLES_PER_MS, span.end_ms * SAMPLES_PER_MS
    samples = np.zeros(last - first, np.float32)
    covered: list[Span] = []
    for piece in sorted(pieces, key=lambda piece: piece.start):
        start, end = max(piece.start, first), min(piece.end, last)
        if start < end:
            part = piece.samples[start - piece.start : end - piece.start]
            samples[start - first : end - first] += part
            start_ms, end_ms = start // SAMPLES_PER_MS, math.ceil(end / SAMPLES_PER_MS)
            if covered and start_ms <= covered[-1].end_ms:
                previous = covered.pop()
                start_ms, end_ms = previous.start_ms, max(previous.end_ms, end_ms)
            covered.append(Span(start_ms, end_ms))
    return samples, covered


class _Stretch:
    """Unbroken audio of one rate, format and layout, converted a second at a time."""

    def __init__(self, start_ms: float, shape: tuple[int, str, str]) -> None:
        self.shape = shape
        self._rate = shape[0]
        self._end = round(start_ms * self._rate / 1000)  # In samples at the frames' own rate.
        self._second = start_ms // 1000
        self._fifo = av.AudioFifo()
        self._lags_ms: list[float] = []
        self._mixer = Mixer()
        self._resampler = av.AudioResampler("flt", "mono", RATE)
        # Resampling starts where both rates have a sample, so every window gets the same values.
        lead = self._end % (self._rate // math.gcd(self._rate, RATE))
        self._lead = np.zeros(lead, np.float32)
        self._written = (self._end - lead) * RATE // self._rate
        self._first = self._end * RATE // self._rate

    @property
    def end_ms(self) -> float:
        return self._end * 1000 / self._rate

    def add(self, start_ms: float, frame: av.AudioFrame) -> list[Piece]:
        # Blocks end on the run's whole seconds, so that every window treats them alike.
        second, self._second = self._second, start_ms // 1000
        pieces = self._convert() if second != self._second else []
        self._lags_ms.append(start_ms - self.end_ms)
        frame.pts = None
        self._fifo.write(frame)
        self._end += frame.samples
        return pieces

    def finish(self) -> list[Piece]:
        return self._convert() + self._resample(None)

    def _convert(self) -> list[Piece]:
        if (block := self._fifo.read()) is None:
            return []
        mono = np.concatenate([self._lead, self._keep_time(self._mixer.mix(block))])
        self._lead = self._lead[:0]
        frame = av.AudioFrame.from_ndarray(mono[np.newaxis], "flt", "mono")
        frame.sample_rate = self._rate
        return self._resample(frame)

    def _keep_time(self, mono: Samples) -> Samples:
        lag_ms = statistics.median_low(self._lags_ms)
        self._lags_ms.clear()
        if abs(lag_ms) <= JITTER_MS:
            return mono
        most = int(len(mono) * _MAX_STRETCH)
        extra = max(-most, min(most, round(lag_ms * self._rate / 1000)))
        self._end += extra
        positions = np.linspace(0, len(mono) - 1, len(mono) + extra)
        return np.interp(positions, np.arange(len(mono)), mono).astype(np.float32)

    def _resample(self, frame: av.AudioFrame | None) -> list[Piece]:
        pieces = []
        for resampled in self._resampler.resample(frame):
            samples = np.asarray(resampled.to_ndarray()[0], np.float32)
            lead = max(0, self._first - self._written)
            pieces.append(Piece(self._written + lead, samples[lead:]))
            self._written += len(samples)
        return pieces
