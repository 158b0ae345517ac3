"""The parts that need no model."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.processors.speech.activity import Span
from lastword.processors.speech.languages import Evidence, choose_languages
from lastword.processors.speech.lines import make_lines
from lastword.processors.speech.phrases import MAX_PACK_MS, Phrase, offsets_ms, pack
from lastword.processors.speech.recogniser import Word

seeded = settings(derandomize=True, max_examples=50, deadline=None)


def phrases_of(shapes):
    starts = itertools.accumulate((sum(shape) for shape in shapes), initial=0)
    return [
        Phrase(Span(start + pause, start + pause + length), pause, faint=False)
        for start, (pause, length) in zip(starts, shapes, strict=False)
    ]


def words_of(text):
    return [Word(n * 300, n * 300 + 300, f" {word}") for n, word in enumerate(text.split())]


def sure(language, speech_ms, chance=0.98):
    return Evidence(speech_ms, {"en": 0.001, "ko": 0.001, "cy": 0.001} | {language: chance})


@seeded
@given(st.lists(st.tuples(st.integers(0, 1000), st.integers(32, 8600)), max_size=40))
def test_packs_hold_every_phrase_once_and_fit_whisper(shapes):
    phrases = phrases_of(shapes)
    packs = pack(phrases)
    assert [phrase for each in packs for phrase in each] == phrases
    assert all(offsets_ms(each)[-1] <= MAX_PACK_MS for each in packs)


def test_packs_are_parted_at_the_longest_pause():
    packs = pack(phrases_of([(1000, 8000), (0, 8000), (0, 8000), (900, 8000), (0, 4000)]))
    assert [len(each) for each in packs] == [3, 2]


def test_a_line_is_a_sentence():
    lines = make_lines(words_of("Ask Dr. Kim at 3 p.m. today. Is that right? 네."), "en")
    assert [line.text for line in lines] == [
        "Ask Dr. Kim at 3 p.m. today.",
        "Is that right?",
        "네.",
    ]


@seeded
@given(st.lists(st.tuples(st.integers(0, 2000), st.integers(1, 5000)), max_size=100))
def test_speech_with_no_full_stop_still_gives_short_lines(shapes):
    words = [Word(*phrase.span, " and") for phrase in phrases_of(shapes)]
    lines = make_lines(words, "en")
    assert [word for line in lines for word in line.words] == words
    assert all(line.end_ms - line.start_ms <= 20_000 for line in lines)


def test_a_turn_in_another_language_keeps_it():
    phrases = [sure("ko", 6000), sure("en", 1500), sure("en", 1500), sure("ko", 6000)]
    assert choose_languages(phrases, {"ko": 3_600_000}) == ["ko", "en", "en", "ko"]


def test_a_short_sound_takes_the_language_around_it():
    phrases = [sure("en", 400), sure("ko", 6000), sure("en", 500), sure("ko", 6000)]
    assert choose_languages(phrases, {}) == ["ko"] * 4


def test_an_accent_is_not_a_new_language():
    accented = Evidence(5000, {"cy": 0.6, "en": 0.3, "ko": 0.0})
    assert choose_languages([accented], {"en": 60_000}) == ["en"]


def test_earlier_languages_that_the_model_lacks_are_ignored():
    assert choose_languages([sure("en", 100)], {"xx": 60_000, "ko": 0}) == ["en"]
