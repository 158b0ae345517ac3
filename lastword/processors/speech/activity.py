"""Where in the audio someone speaks, judged without Whisper so that it can check Whisper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.silero import FRAME, chance_of_speech

FRAME_MS = FRAME // SAMPLES_PER_MS

# Silero's chance of speech. Distant voices stay low, and so do sneezes: only Whisper can tell them
# apart, so whatever is voiced goes to it. What is clear is speech, whatever Whisper says.
FAINT, VOICED, LIKELY, CLEAR = 0.1, 0.3, 0.5, 0.8

LEVEL = 0.15  # The loudest frames' RMS after levelling: ordinary speech.
MAX_LIFT = 30  # A quiet stretch is raised at most this much more than the loudest one (30 dB).
INAUDIBLE = 1e-5  # Under one step of 16-bit audio.


class Span(NamedTuple):
    start_ms: int
    end_ms: int

    @property
    def length_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def frames(self) -> slice:
        first = self.start_ms // FRAME_MS
        return slice(first, -(-self.end_ms // FRAME_MS) if self.length_ms else first)

    def within(self, other: "Span") -> "Span":
        """The part inside `other`; if there is none, the nearest instant of it."""
        start_ms, end_ms = (min(max(ms, other.start_ms), other.end_ms) for ms in self)
        return Span(start_ms, end_ms)


def joined(spans: Sequence[Span], pause_ms: int) -> list[Span]:
    """The spans, with those less than `pause_ms` apart made one."""
    wholes: list[Span] = []
    for span in spans:
        if wholes and span.start_ms - wholes[-1].end_ms < pause_ms:
            span = Span(wholes.pop().start_ms, span.end_ms)
        wholes.append(span)
    return wholes


class Activity:
    """One window's audio at an even level, with each frame's loudness and chance of speech."""

    def __init__(self, samples: Samples) -> None:
        self.whole = Span(0, len(samples) // SAMPLES_PER_MS)
        samples = np.nan_to_num(samples, posinf=0, neginf=0)
        samples = samples - samples.sum() / max(len(samples), 1)
        frames = np.pad(samples, (0, FRAME - len(samples) % FRAME)).reshape(-1, FRAME)
        loudness = frames.std(axis=1)
        gain = _levelling_gain(loudness)
        self.loudness = loudness * gain
        self._samples: Samples = (frames * gain[:, None]).astype(np.float32).ravel()
        self.chance = chance_of_speech(self._samples)

    def samples(self, span: Span) -> Samples:
        return self._samples[span.start_ms * SAMPLES_PER_MS : span.end_ms * SAMPLES_PER_MS]

    def speech_ms(self, span: Span, chance: float) -> int:
        return int((self.chance[span.frames] >= chance).sum()) * FRAME_MS

    def spans(self, chosen: NDArray[np.bool_]) -> list[Span]:
        """Each unbroken series of chosen frames."""
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)) * FRAME_MS
        spans = (Span(*pair).within(self.whole) for pair in edges.reshape(-1, 2).tolist())
        return [span for span in spans if span.length_ms]

    def quietest_ms(self, span: Span) -> int:
        """The instant least likely to be inside a word."""
        # Five frames outlast the silence inside a "p" or a "t".
        sound = _around(self.loudness, 2).mean(axis=1) * (self.chance + 0.5)
        frame = span.frames.start + int(sound[span.frames].argmin())
        return min(max(frame * FRAME_MS + FRAME_MS // 2, span.start_ms), span.end_ms)


def _levelling_gain(loudness: NDArray[np.float32]) -> NDArray[np.float32]:
    """Brings quiet files and distant speakers to one level, too slowly to distort a word."""
    peaks = _around(loudness, 1000 // FRAME_MS).max(axis=1)
    peaks = np.maximum(peaks, max(peaks.max() / MAX_LIFT, INAUDIBLE))
    gain: NDArray[np.float32] = LEVEL / _around(peaks, 500 // FRAME_MS).mean(axis=1)
    return gain


def _around(values: NDArray[np.float32], reach: int) -> NDArray[np.float32]:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)
