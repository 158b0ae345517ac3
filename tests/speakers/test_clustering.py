"""Clustering, on made-up embeddings as scattered as real ones."""

import numpy as np
import pytest

from lastword.processors.speakers.clustering import find_speakers
from lastword.processors.speakers.turns import make_turns

THRESHOLD = 0.42


def voices_of(people):
    rng = np.random.default_rng(1)
    centres = rng.normal(size=192) + rng.normal(size=(max(people) + 1, 192))
    voices = centres[people] + 0.9 * rng.normal(size=(len(people), 192))
    return (voices / np.linalg.norm(voices, axis=1, keepdims=True)).astype(np.float32)


def found(voices, speech_s=2.0, continues=0.5, speakers=None):
    speech_s, continues = (np.full(len(voices), each, np.float32) for each in (speech_s, continues))
    labels = find_speakers(voices, speech_s, continues, THRESHOLD, speakers)
    return [
        turn.speaker
        for turn in make_turns((2 * at, 2 * at + 1, label) for at, label in enumerate(labels))
    ]


@pytest.mark.parametrize("speakers", [1, 2, 7, 25])
@pytest.mark.parametrize("each", [4, 60])
def test_the_number_of_speakers_is_found(speakers, each):
    people = list(range(speakers)) * each
    assert found(voices_of(people)) == people


def test_ten_seconds_in_twelve_hours_are_a_speaker():
    people = [0, 1, 2] * 2000 + [3] * 5 + [0, 1, 2] * 2000
    assert found(voices_of(people)) == people


def test_everybodys_hums_are_not_a_speaker():
    people = [0, 1] * 40 + [2] * 40
    speech_s = [2.0] * 80 + [1.0] * 3 + [0.3] * 37
    assert set(found(voices_of(people), speech_s)) == {0, 1}


def test_a_hint_that_is_too_low_keeps_the_main_speakers_apart():
    people = [0, 1] * 40 + [2] * 5
    labels = found(voices_of(people), speakers=2)
    assert labels[:80] == people[:80]
    assert set(labels) == {0, 1}


def test_a_hint_cannot_make_more_speakers_than_utterances():
    assert found(voices_of([0, 1]), speakers=9) == [0, 1]


@pytest.mark.parametrize(("continues", "expected"), [(0.99, 1), (0.01, 0)])
def test_an_unclear_word_goes_by_the_segmentation(continues, expected):
    voices = voices_of([0] * 50 + [1] * 50)
    between = voices.mean(axis=0) / np.linalg.norm(voices.mean(axis=0))
    labels = found(np.vstack([voices, between]), [2.0] * 100 + [0.2], [0.5] * 100 + [continues])
    assert labels[-1] == expected
