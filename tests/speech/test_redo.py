"""Whisper is real here; its answers are spoilt on their way out, as it spoils them itself."""

from dataclasses import replace

import pytest

from lastword.processors.speech.activity import Span
from tests.speech.hearing import hear, ms, words_in
from tests.voices import say, silence

SENTENCES = (
    "We should finish the report before Friday.",
    "Nobody has called the bank since we moved into the new office.",
    "The last thing we need is a new window.",
)


@pytest.fixture
def meeting():
    return [part for text in SENTENCES for part in (say(text), silence(0.6))]


@pytest.fixture
def spoil(whisper, monkeypatch):
    def install(fault, times):
        decode, calls = whisper.network.decode, []

        def spoilt(*args, **kwargs):
            calls.append(1)
            return [fault(d) if len(calls) <= times else d for d in decode(*args, **kwargs)]

        monkeypatch.setattr(whisper.network, "decode", spoilt)

    return install


def dropping(start, end):
    return lambda d: replace(d, guesses=d.guesses[:start] + d.guesses[end:])


def thinning(decoding):
    """Keeps every fourth word, and stretches each over those left out."""
    fours = (decoding.guesses[n : n + 4] for n in range(0, len(decoding.guesses), 4))
    guesses = [replace(g[0], span=Span(g[0].span.start_ms, g[-1].span.end_ms)) for g in fours]
    return replace(decoding, guesses=guesses)


def looping(decoding):
    """Says its first two words over and over, across all of the audio."""
    step_ms = decoding.guesses[-1].span.end_ms // 30
    guesses = [
        replace(decoding.guesses[n % 2], span=Span(n * step_ms, (n + 1) * step_ms))
        for n in range(30)
    ]
    return replace(decoding, guesses=guesses)


def looping_for_ever(decoding):
    return replace(looping(decoding), finished=False)


def babbling(decoding):
    """Adds a paragraph in no time at all."""
    last = decoding.guesses[-1]
    instant = Span(last.span.end_ms, last.span.end_ms)
    extra = [replace(last, span=instant, text=f" word{n}") for n in range(40)]
    return replace(decoding, guesses=decoding.guesses + extra)


FAULTS = {
    "drops the start": dropping(0, 7),
    "drops half a sentence": dropping(10, 17),
    "drops the last words": dropping(-4, 1000),
    "stretches a few words over all": thinning,
    "loops": looping,
    "babbles": babbling,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_result_is_redone(whisper, meeting, spoil, fault):
    spoil(FAULTS[fault], times=1)
    heard = hear(whisper, *meeting, language="en")
    assert words_in(heard) == words_in(" ".join(SENTENCES))
    assert heard.unheard == []


def test_a_wrong_redo_is_redone_phrase_by_phrase(whisper, meeting, spoil):
    spoil(looping_for_ever, times=2)
    assert words_in(hear(whisper, *meeting, language="en")) == words_in(" ".join(SENTENCES))


@pytest.mark.parametrize("fault", [dropping(0, 1000), looping_for_ever], ids=["mute", "looping"])
def test_speech_that_never_gives_words_is_unheard(whisper, spoil, fault):
    spoil(fault, times=1000)
    speech = say(SENTENCES[0])
    heard = hear(whisper, silence(5), speech, silence(5), language="en")
    assert heard.lines == []
    assert heard.unheard == [pytest.approx((5000, 5000 + ms(speech)), abs=600)]


def test_a_mute_recogniser_does_not_look_like_silence_even_for_one_word(whisper, spoil):
    spoil(dropping(0, 1000), times=1000)
    assert hear(whisper, silence(1), say("Yes."), silence(1), language="en").unheard


def test_check_raises_only_if_the_model_fails(whisper, spoil):
    whisper.check()
    spoil(lambda decoding: 1 / 0, times=1)
    with pytest.raises(ZeroDivisionError):
        whisper.check()
