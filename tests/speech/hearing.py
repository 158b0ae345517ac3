"""What the speech tests share."""

import itertools
import re

import numpy as np

from tests.voices import RATE


def hear(whisper, *parts, language=None, spoken=None, vocabulary=()):
    """Transcribe the parts as one window, and check what holds for every result."""
    samples = np.concatenate(parts)
    heard = whisper.transcribe(
        samples,
        language=language,
        spoken=spoken or {},
        progress=lambda: None,
        vocabulary=vocabulary,
    )
    words = [word for line in heard.lines for word in line.words]
    times = [0, *(ms for word in words for ms in (word.start_ms, word.end_ms)), ms(samples)]
    assert all(earlier <= later for earlier, later in itertools.pairwise(times))
    for line in heard.lines:
        assert 0 < line.end_ms - line.start_ms <= 20_000
        assert line.text == "".join(word.text for word in line.words).strip()
    return heard


def words_in(said):
    text = said if isinstance(said, str) else " ".join(line.text for line in said.lines)
    return re.findall(r"\w+", text.lower())


def ms(*parts):
    return sum(map(len, parts)) * 1000 // RATE


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)
