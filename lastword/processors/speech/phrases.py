"""Cuts a window's speech into phrases, and packs them into inputs of the length Whisper takes."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lastword.processors.speech.activity import CLEAR, FAINT, VOICED, Activity, Span, joined

MIN_PAUSE_MS = 128
LULL_MS = 1000  # Sounds this far apart are judged apart.
# Sneezes, clocks and music pass for a voice in blips, and hardly ever for a clear one.
MIN_CLEAR_MS = 96
MIN_FAINT_MS = 256
MAX_PHRASE_MS = 8000  # One phrase has one language, and is the least that can be redone.
PAD_MS = 300  # Kept on each side: soft first and last sounds, and a pause that Whisper can hear.
MAX_PACK_MS = 29_000  # Whisper takes 30 s, and drops a word that touches the end.


@dataclass(frozen=True, order=True)
class Phrase:
    """Speech between two pauses, with a little of each. Phrases never overlap."""

    span: Span
    pause_before_ms: int
    faint: bool
    """No clear speech is in it or near it: a distant voice, or only a noise."""


Pack = tuple[Phrase, ...]


def find_phrases(activity: Activity) -> list[Phrase]:
    spans = joined(activity.spans(activity.chance >= FAINT), MIN_PAUSE_MS)
    spans = [span for span in spans if activity.speech_ms(span, VOICED)]
    phrases: list[Phrase] = []
    for utterance in joined(spans, LULL_MS):
        faint = activity.speech_ms(utterance, CLEAR) < MIN_CLEAR_MS
        if faint and activity.speech_ms(utterance, VOICED) < MIN_FAINT_MS:
            continue
        own = (span for span in spans if span.within(utterance) == span)
        parts = [part for span in own for part in _short_parts(activity, span)]
        pauses = [Span(a.end_ms, b.start_ms) for a, b in itertools.pairwise(parts)]
        pauses_ms = [LULL_MS, *(pause.length_ms for pause in pauses), LULL_MS]
        for part, (before_ms, after_ms) in zip(parts, itertools.pairwise(pauses_ms), strict=True):
            padded = Span(
                part.start_ms - min(PAD_MS, before_ms // 2),
                part.end_ms + min(PAD_MS, after_ms // 2),
            )
            phrases.append(Phrase(padded.within(activity.whole), before_ms, faint))
    return phrases


def pack(phrases: Sequence[Phrase]) -> list[Pack]:
    """The fewest packs that hold the phrases, in order, parted at the longest pauses."""
    offsets = offsets_ms(phrases)
    # best[n] is the cheapest way to pack the first n phrases: its cost, and its packs.
    best: list[tuple[float, list[Pack]]] = [(0, [])]
    for end in range(1, len(offsets)):
        options = []
        for start in range(end):
            length_ms = offsets[end] - offsets[start]
            if length_ms <= MAX_PACK_MS:
                abruptness = 200 / (200 + phrases[start].pause_before_ms)
                unevenness = (length_ms / MAX_PACK_MS) ** 2 / 2
                options.append((best[start][0] + 1 + abruptness + unevenness, start))
        cost, start = min(options)
        best.append((cost, [*best[start][1], tuple(phrases[start:end])]))
    return best[-1][1]


def offsets_ms(phrases: Sequence[Phrase]) -> list[int]:
    """Where each phrase starts once they are joined, and where the last one ends."""
    return [0, *itertools.accumulate(phrase.span.length_ms for phrase in phrases)]


def _short_parts(activity: Activity, span: Span) -> Iterator[Span]:
    if span.length_ms <= MAX_PHRASE_MS:
        yield span
        return
    cut_ms = activity.quietest_ms(Span(span.start_ms + 1500, span.end_ms - 1500))
    yield from _short_parts(activity, Span(span.start_ms, cut_ms))
    yield from _short_parts(activity, Span(cut_ms, span.end_ms))
