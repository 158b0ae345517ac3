"""Cuts a recording into windows and transcribes them as the pipeline does, with no stack."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.edges import find_cut
from lastword.processors.speech.recogniser import Line, Recogniser
from lastword.schemas.commands import EDGE_ZONE_MS

Window = tuple[int, Samples]
"""Its start in ms, and its audio."""


def cut_windows(samples: Samples, window_ms: int) -> list[Window]:
    size, zone = (ms * SAMPLES_PER_MS for ms in (window_ms, min(EDGE_ZONE_MS, window_ms)))
    zones = range(size - zone, len(samples) - zone, size)
    cuts = [first + find_cut(samples[first : first + zone]) * SAMPLES_PER_MS for first in zones]
    starts_ms = (first // SAMPLES_PER_MS for first in (0, *cuts))
    return list(zip(starts_ms, np.split(samples, cuts), strict=True))


def transcribe(recogniser: Recogniser, windows: Sequence[Window]) -> Iterator[tuple[int, Line]]:
    """Each line, with the start of the window from which its times count."""
    spoken: Counter[str] = Counter()
    for at_ms, samples in windows:
        heard = recogniser.transcribe(samples, language=None, spoken=spoken, progress=lambda: None)
        for line in heard.lines:
            spoken[line.language] += line.end_ms - line.start_ms
            yield at_ms, line
