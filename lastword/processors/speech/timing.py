"""Moves words from a pack's time to the window's, each onto the phrase it was said in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lastword.processors.speech.activity import FAINT, FRAME_MS, Activity, Span
from lastword.processors.speech.network import Guess
from lastword.processors.speech.phrases import Pack, Phrase, offsets_ms

MIN_WORD_MS = 20


def place(activity: Activity, pack: Pack, guesses: Sequence[Guess]) -> list[tuple[Phrase, Guess]]:
    """Each word with its phrase: the one where it has the most voice, never an earlier one."""
    offsets = offsets_ms(pack)
    placed = []
    home = 0
    for guess in guesses:
        # A word's times run from the end of the word before, so they include any pause, and any
        # speech that Whisper skipped. The word itself is at their end.
        start_ms = max(guess.span.start_ms, guess.span.end_ms - _longest_ms(guess.text))
        options = []
        for number in range(home, len(pack)):
            shift_ms = pack[number].span.start_ms - offsets[number]
            span = Span(start_ms + shift_ms, guess.span.end_ms + shift_ms)
            inside = span.within(pack[number].span)
            voice = activity.chance[inside.frames].sum()
            options.append((voice, -abs(span.end_ms - inside.end_ms), number, inside))
        *_, home, inside = max(options)
        placed.append((pack[home], replace(guess, span=_voiced_part(activity, inside))))
    return placed


def spread(phrase: Phrase, guesses: Sequence[Guess]) -> list[Guess]:
    """Gives every word of a phrase some time of its own; Whisper puts several at one instant."""
    least_ms = min(MIN_WORD_MS, phrase.span.length_ms // max(len(guesses), 1))
    free_ms = phrase.span.start_ms
    moved = []
    for number, guess in enumerate(guesses, 1):
        latest_ms = phrase.span.end_ms - least_ms * (len(guesses) - number)
        start_ms = min(max(guess.span.start_ms, free_ms), latest_ms - least_ms)
        free_ms = min(max(guess.span.end_ms, start_ms + least_ms), latest_ms)
        moved.append(replace(guess, span=Span(start_ms, free_ms)))
    return moved


def sounds(text: str) -> int:
    """Roughly how many it takes to say `text`. Counts bytes, as a Hangul syllable has three."""
    letters = "".join(filter(str.isalnum, text))
    return len(letters.encode()) + 5 * sum(map(str.isdigit, letters))


def _longest_ms(text: str) -> int:
    return min(400 + 80 * sounds(text), 5000)


def _voiced_part(activity: Activity, span: Span) -> Span:
    frames = np.flatnonzero(activity.chance[span.frames] >= FAINT) + span.frames.start
    if not len(frames):
        return span
    # Silero notices a voice about two frames late.
    return Span(int(frames[0] - 2) * FRAME_MS, int(frames[-1] + 1) * FRAME_MS).within(span)
