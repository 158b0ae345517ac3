"""Words as Whisper's own tokenizer splits them."""

import pytest

from lastword.processors.speech.engine import Writing
from lastword.processors.speech.lines import make_lines
from lastword.processors.speech.recogniser import Word


@pytest.fixture(scope="module")
def words_of(whisper):
    """What the network makes of a text's tokens, had it decoded them."""
    network = whisper.network

    def aligned(text, language):
        tokens = network.tokens.of_text(text)
        writing = Writing(tokens, [1] * len(tokens), range(len(tokens) + 1), True, 0)
        return [guess.text for guess in network.guesses(writing, language)]

    return aligned


def test_punctuation_within_a_word_splits_neither_the_word_nor_its_line(words_of):
    sentences = ["At 9 a.m. the U.S. paid $3.5 million.", "Ask Dr. Kim at 3 p.m. today."]
    texts = words_of(" " + " ".join(sentences), "en")
    assert texts == [f" {word}" for sentence in sentences for word in sentence.split()]
    words = [Word(100 * n, 100 * (n + 1), text) for n, text in enumerate(texts)]
    assert [line.text for line in make_lines(words, "en")] == sentences


def test_a_korean_figure_stays_whole(words_of):
    assert words_of(" 매출은 3.5% 늘었습니다.", "ko") == [" 매출은", " 3.5%", " 늘었습니다."]


def test_a_script_without_spaces_is_not_joined_into_one_word(words_of):
    assert max(map(len, words_of("今天开会。我们明天再说。", "zh"))) <= 3
