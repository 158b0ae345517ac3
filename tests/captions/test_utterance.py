import csv
import re

import numpy as np
import pytest

from benchmarks.recordings import read_samples
from lastword.processors.captions.model import caption_settings
from lastword.processors.captions.utterance import LONG_MS, ONSET_MS, hear
from lastword.processors.speech.network import Network
from lastword.schemas.settings import Settings
from tests.voices import RATE, say, silence


@pytest.fixture(scope="module")
def network():
    return Network(caption_settings(Settings()))


def words(hearing):
    return re.findall(r"\w+", " ".join(text for _, text in hearing.captions).lower())


def test_an_utterance_is_shown_while_it_is_still_open(network):
    hearing = hear(network, np.concatenate([silence(2), say("The budget is ready")]), None, {})
    assert words(hearing) == ["the", "budget", "is", "ready"]
    assert 1500 < hearing.open_ms <= hearing.captions[0][0].start_ms


def test_a_pause_settles_what_came_before_it(network):
    samples = np.concatenate([say("Good morning."), silence(1), say("Let us begin")])
    hearing = hear(network, samples, None, {})
    (settled, first), (still_open, second) = hearing.captions
    assert "morning" in first
    assert "begin" in second
    assert settled.end_ms <= hearing.open_ms <= still_open.start_ms
    assert list(hearing.spoken) == ["en"]


def test_speech_with_no_pause_is_settled_with_no_word_lost_or_doubled(network):
    text = "we will move the big meeting to the small room on the second floor before the winter"
    text += " comes and the office closes for the rest of the year"
    samples = say(text)
    first = hear(network, samples[: LONG_MS * RATE // 1000 + RATE // 2], "en", {})
    assert first.open_ms > LONG_MS // 2
    second = hear(network, samples[first.open_ms * RATE // 1000 :], "en", {}, first.captions[0][1])
    settled = re.findall(r"\w+", first.captions[0][1].lower())
    assert settled + words(second) == text.split()


@pytest.mark.parametrize("level", [0, 0.001, 0.3])
def test_silence_and_noise_never_reach_whisper(level):
    noise = np.random.default_rng(0).normal(0, level, 3 * RATE).astype(np.float32)
    hearing = hear(None, noise, None, {})
    assert (hearing.captions, hearing.open_ms) == ([], 3000 - ONSET_MS)


def test_the_meetings_language_is_not_second_guessed(network):
    samples = np.concatenate([say("The budget is ready"), silence(1)])
    assert "en" not in hear(network, samples, "ko", {}).spoken


def test_korean_is_captioned_in_korean(network, corpus):
    with (corpus / "korean/utterances.tsv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file, delimiter="\t"))
    hearing = hear(network, read_samples(corpus / "korean" / row["path"]), None, {"en": 60_000})
    assert row["text"].split()[-1] in words(hearing)


def test_real_noises_get_no_captions(network, corpus):
    samples, open_ms = read_samples(corpus / "no-speech.webm"), 0
    for end in range(RATE, len(samples), RATE):
        hearing = hear(network, samples[open_ms * RATE // 1000 : end], None, {})
        assert hearing.captions == []
        open_ms += hearing.open_ms
