"""Hears the open utterance, and decides how much of it will not be heard again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lastword.audio.terms import Samples
from lastword.processors.speech.activity import FRAME_MS, VOICED, Activity, Span
from lastword.processors.speech.drafts import make_drafts
from lastword.processors.speech.languages import Evidence, choose_languages
from lastword.processors.speech.network import Guess, Input, Network
from lastword.processors.speech.phrases import PAD_MS, Phrase, find_phrases

PAUSE_MS = 500  # Ends an utterance.
LONG_MS = 7000  # An utterance is ended here, pause or not: each chunk pays for all of it again.
ONSET_MS = 600  # A word that began this recently may not look like speech yet.
UNSURE_MS = 800  # The last word may be cut in half, so it is always heard again.
EDGE_MS = 80  # How far from Whisper's start of a word its real start is looked for.


@dataclass(frozen=True)
class Hearing:
    """Times count from the first sample."""

    open_ms: int
    """Where the next hearing starts. No caption lies across it."""
    captions: list[tuple[Span, str]] = field(default_factory=list)
    spoken: dict[str, int] = field(default_factory=dict)
    """Milliseconds of speech before `open_ms`, by language."""


def hear(
    network: Network,
    samples: Samples,
    language: str | None,
    spoken: Mapping[str, int],
    cut_off: str | None = None,
) -> Hearing:
    """`cut_off` is the caption before, if its last word may reach into these samples."""
    activity = Activity(samples)
    # What is faint is most often a noise. If it was a voice, its window will have it.
    phrases = tuple(phrase for phrase in find_phrases(activity) if not phrase.faint)
    open_ms = _last_pause_ms(activity, phrases)
    if not phrases:
        return Hearing(open_ms)

    source = network.encode(np.concatenate([activity.samples(p.span) for p in phrases]))
    language = language or _language(network, activity, source, spoken)
    (decoding,) = network.decode([source], language, timed=False, beams=1, after=cut_off or "")
    drafts = make_drafts(activity, phrases, language, decoding)
    words = [guess for draft in drafts if not draft.repeats for guess in draft.guesses]
    if cut_off and words and _letters(words[0].text) == _letters(cut_off.split()[-1]):
        del words[0]
    if activity.whole.end_ms - open_ms >= LONG_MS:
        open_ms = _between_words_ms(activity, words)
    settled = sum(word.span.start_ms + word.span.end_ms < 2 * open_ms for word in words)
    before, after = Span(0, open_ms), Span(open_ms, activity.whole.end_ms)
    parts = (words[:settled], before), (words[settled:], after)
    return Hearing(
        open_ms,
        [_caption(its_words, span) for its_words, span in parts if its_words],
        {language: activity.speech_ms(before, VOICED)} if settled else {},
    )


def _last_pause_ms(activity: Activity, phrases: Sequence[Phrase]) -> int:
    end_ms = activity.whole.end_ms
    spoken_ms = phrases[-1].span.end_ms if phrases else 0
    if not phrases or end_ms - (spoken_ms - PAD_MS) >= PAUSE_MS:
        return max(spoken_ms, end_ms - ONSET_MS)
    after_pauses = [phrase for phrase in phrases if phrase.pause_before_ms >= PAUSE_MS]
    return max(after_pauses, default=phrases[0]).span.start_ms


def _between_words_ms(activity: Activity, words: Sequence[Guess]) -> int:
    """The quietest place between two recent words. Quiet alone is found inside words too."""
    recent = Span(activity.whole.end_ms - LONG_MS // 2, activity.whole.end_ms - UNSURE_MS)
    edges = [Span(word.span.start_ms - EDGE_MS, word.span.start_ms + EDGE_MS) for word in words]
    edges = [edge for edge in edges if edge.within(recent) == edge] or [recent]
    return min(map(activity.quietest_ms, edges), key=lambda ms: activity.loudness[ms // FRAME_MS])


def _language(
    network: Network, activity: Activity, source: Input, spoken: Mapping[str, int]
) -> str:
    if not network.multilingual:
        return "en"
    chances = network.languages(source, Span(0, source.length_ms))
    evidence = Evidence(activity.speech_ms(activity.whole, VOICED), chances)
    return choose_languages([evidence], spoken)[0]


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _caption(words: Sequence[Guess], bounds: Span) -> tuple[Span, str]:
    span = Span(words[0].span.start_ms, words[-1].span.end_ms).within(bounds)
    return span, "".join(word.text for word in words).strip()
