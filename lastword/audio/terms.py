"""The words that the package's modules share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
SAMPLES_PER_MS = RATE // 1000
UPLOAD_MIME_TYPE = "audio/x-matroska;codecs=flac"

# How far a timestamp may be from its samples. Up to JITTER_MS it is ignored (Safari's are 7 ms
# off). Up to JUMP_MS it is drift, and the audio is stretched to follow. Past that, audio was lost.
JITTER_MS = 8
JUMP_MS = 100

MAX_SILENCE_MS = 15 * 60_000  # In a window with no end. Above the longest window; 58 MB.

# Any other rate comes from a damaged header, and resampling from it could take all memory.
PLAUSIBLE_RATES = range(1000, 10_000_000)

Samples = NDArray[np.float32]


class BadAudio(Exception):
    """Input that cannot be used. The message is one line, fit to show to the user."""


class Span(NamedTuple):
    start_ms: int
    end_ms: int


class Packet(NamedTuple):
    start_ms: float
    duration_ms: float
    data: bytes

    @property
    def end_ms(self) -> float:
        return self.start_ms + self.duration_ms


class Loss(NamedTuple):
    """A break between packets. It has no bytes if they never arrived."""

    unreadable_bytes: int = 0


class Piece(NamedTuple):
    """Mono samples at RATE, the first of which is the run's sample number `start`."""

    start: int
    samples: Samples

    @property
    def end(self) -> int:
        return self.start + len(self.samples)
