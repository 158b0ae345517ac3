import numpy as np
import pytest

from lastword.processors.speech.edges import find_cut
from tests.speech.hearing import hear, ms, noise, words_in
from tests.voices import RATE, say, silence

SENTENCE = "Please put the budget report on the table before the meeting starts."


@pytest.mark.parametrize(("gain", "hiss"), [(1, 0), (1, 0.01), (0.001, 0.003)])
def test_a_sentence_slid_across_an_edge_is_never_cut(gain, hiss):
    before, sentence = say("That was all for today.", 1), say(SENTENCE)
    samples = np.concatenate([before, silence(0.4), sentence, silence(1)])
    samples = (samples + noise(len(samples) / RATE, hiss)) * np.float32(gain)
    start_ms, end_ms = ms(before) + 400, ms(before, sentence) + 400

    for edge_ms in range(start_ms, ms(samples), 100):
        cut_ms = find_cut(samples[: edge_ms * 16])
        assert ms(before) < cut_ms < start_ms or end_ms < cut_ms < edge_ms


def test_with_no_pause_the_cut_falls_between_words():
    spoken = [say(word) for word in ("budget", "report", "table", "meeting", "Monday") * 2]
    samples = np.concatenate([part for word in spoken for part in (word, silence(0.08))])
    between_ms = np.cumsum([ms(word) + 80 for word in spoken]) - 40

    for edge_ms in range(2000, ms(samples), 100):
        assert np.abs(between_ms - find_cut(samples[: edge_ms * 16])).min() <= 100


def test_the_later_of_two_long_pauses_is_chosen():
    word = say("Good morning.")
    cut_ms = find_cut(np.concatenate([word, silence(2), word, silence(1.5), word]))
    assert cut_ms == pytest.approx(ms(word, word) + 2750, abs=200)


@pytest.mark.parametrize("count", [0, 1, 511, 512, 4800, 4900, 12 * RATE])
@pytest.mark.parametrize("level", [0, 0.3])
def test_any_audio_has_a_cut_inside_it(count, level):
    assert 0 <= find_cut(noise(count / RATE, level)) <= count // 16


def test_no_word_is_lost_or_doubled_between_short_windows(whisper):
    samples = np.concatenate([say(SENTENCE), silence(0.3), say(SENTENCE, 1)])
    cut = find_cut(samples[: 5 * RATE]) * 16
    heard = [words_in(hear(whisper, part)) for part in (samples[:cut], samples[cut:])]
    assert heard[0] + heard[1] == words_in(SENTENCE) * 2
