import logging

import numpy as np
import pytest

from lastword.processors.speech.recogniser import Heard
from tests.speech.hearing import hear, ms, noise, words_in
from tests.voices import RATE, say, silence

OPENING = "We should finish the report before Friday."
CLOSING = "The last thing we need is a new window."


def test_a_last_word_that_ends_with_the_audio_is_kept(whisper):
    heard = hear(whisper, say(OPENING), silence(0.5), say(CLOSING, 1))
    assert words_in(heard) == words_in(f"{OPENING} {CLOSING}")
    assert [line.language for line in heard.lines] == ["en", "en"]
    assert heard.unheard == []


def test_first_words_after_a_long_silence_are_kept_at_their_time(whisper):
    first, second = say(OPENING), say(CLOSING, 1)
    heard = hear(whisper, first, silence(45), second, silence(3))
    assert [words_in(line.text) for line in heard.lines] == [words_in(OPENING), words_in(CLOSING)]
    times = [time for line in heard.lines for time in (line.start_ms, line.end_ms)]
    expected = [0, ms(first), ms(first) + 45_000, ms(first, second) + 45_000]
    assert times == pytest.approx(expected, abs=350)


@pytest.mark.parametrize("times", [2, 5])
def test_a_real_repetition_is_kept(whisper, times):
    heard = hear(whisper, *[say("Good morning, everyone."), silence(0.6)] * times)
    assert words_in(heard) == ["good", "morning", "everyone"] * times


def test_a_lone_thank_you_is_kept_when_it_was_said(whisper):
    assert words_in(hear(whisper, silence(4), say("Thank you."), silence(4))) == ["thank", "you"]


def test_a_very_quiet_file_is_heard(whisper):
    assert words_in(hear(whisper, say(OPENING) / 1000)) == words_in(OPENING)


def test_a_distant_speaker_is_heard_beside_a_near_one(whisper):
    heard = hear(whisper, say(OPENING), silence(0.5), say(CLOSING, 1) / 30)
    assert words_in(heard) == words_in(f"{OPENING} {CLOSING}")


SECONDS = np.arange(20 * RATE, dtype=np.float32) / RATE
NOT_SPEECH = {
    "nothing": silence(0),
    "one sample": silence(1 / RATE),
    "silence": silence(60),
    "faint hiss": noise(20, 0.0001),
    "loud hiss": noise(20, 0.3),
    "ticks": noise(20, 0.5) * (SECONDS % 0.5 < 0.02),
    "a tune": np.sin(2 * np.pi * 220 * (1 + SECONDS // 0.4 % 5 / 4) * SECONDS) / 4,
    "not numbers": silence(2) + np.nan,
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_silence_and_noise_give_no_line_and_no_gap(whisper, name):
    assert hear(whisper, NOT_SPEECH[name]) == Heard([], [])


def test_the_same_samples_give_the_same_result_and_no_words_in_logs(whisper, caplog):
    speech = say(OPENING)
    samples = speech + noise(len(speech) / RATE, 0.02)
    with caplog.at_level(logging.DEBUG):
        first = hear(whisper, samples)
    assert "report" in words_in(first)
    assert "report" not in caplog.text
    assert hear(whisper, samples) == first


def test_progress_is_reported_and_the_samples_are_left_alone(whisper):
    samples, calls = say(OPENING), []
    whisper.transcribe(samples, language="en", spoken={}, progress=lambda: calls.append(1))
    assert calls
    assert np.array_equal(samples, say(OPENING))


def test_a_given_language_is_used(whisper):
    assert {line.language for line in hear(whisper, say(OPENING), language="de").lines} == {"de"}


def test_a_language_that_the_model_lacks_does_not_cost_the_words(whisper):
    assert words_in(hear(whisper, say(OPENING), language="yue")) == words_in(OPENING)


def test_a_stray_ok_does_not_change_the_language(whisper):
    heard = hear(whisper, silence(2), say("OK."), silence(2), spoken={"ko": 300_000})
    assert [line.language for line in heard.lines] == ["ko"]


def test_a_whole_sentence_does_change_the_language(whisper):
    heard = hear(whisper, say(OPENING), silence(0.3), say(CLOSING), spoken={"ko": 3_600_000})
    assert words_in(heard) == words_in(f"{OPENING} {CLOSING}")
