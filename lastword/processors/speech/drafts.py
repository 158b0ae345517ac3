"""Checks Whisper's words against the voice, phrase by phrase: it reports success while wrong."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from lastword.processors.speech.activity import CLEAR, FRAME_MS, LIKELY, Activity, Span, joined
from lastword.processors.speech.lines import make_lines
from lastword.processors.speech.network import Decoding, Guess
from lastword.processors.speech.phrases import Pack, Phrase
from lastword.processors.speech.recogniser import Heard, Word
from lastword.processors.speech.timing import place, sounds, spread

SLACK_MS = 150  # How far a word's times may be off.
WORD_MS = 300
HUM_MS = 800  # "Um" and "hmm" are shorter.
# Speech between words that calls for a redo, and for a gap. Whisper leaves out false starts, so it
# takes more here than in a phrase that has no words at all.
SUSPECT_MS = 600
UNHEARD_MS = 2000

SLOWEST_SOUND_MS = 140  # Half the pace of ordinary speech.
MAX_LETTERS_PER_S = 35  # Twice the pace of quick English.
# Four times in a row, and 30 letters in all: people rarely do this, and Whisper often does.
REPETITION = re.compile(r"(.{1,80}?)\1{3,}")
MIN_LOOP_LETTERS = 30
MAX_STUTTERS = 7  # A word too short to make up those letters is a loop past this many times.

# With no clear speech under them, words are kept only if Whisper believes in them.
MIN_WORD_CHANCE = 0.3
MIN_LONE_WORD_CHANCE = 0.05
MAX_NO_SPEECH = 0.5
MIN_REDO_CHANCE = 0.5


@dataclass(frozen=True)
class Draft:
    """One try at one phrase. Times are in the window."""

    phrase: Phrase
    language: str
    guesses: list[Guess]
    repeats: bool
    missed: Span
    """Of the stretches with no word, the one with the most speech."""
    missed_ms: int
    """Speech that the words do not account for."""
    missed_clear_ms: int
    """The clear speech in `missed`."""

    @property
    def suspect(self) -> bool:
        enough_ms = SUSPECT_MS if self.guesses else WORD_MS
        return self.repeats or (self.missed_ms >= enough_ms and not self.phrase.faint)

    @property
    def unheard(self) -> bool:
        return self.missed_clear_ms >= (UNHEARD_MS if self.guesses else HUM_MS)

    @property
    def wrong(self) -> bool:
        return self.repeats or self.unheard

    def improves_on(self, earlier: "Draft") -> bool:
        """The earlier try had more context, so it stands unless this one is plainly better."""
        if earlier.repeats:
            return bool(self.guesses) and (not self.repeats or self.missed_ms <= earlier.missed_ms)
        more_words = len(self.guesses) > len(earlier.guesses)
        if not more_words or self.missed_ms >= earlier.missed_ms:
            return False
        # What was left out on purpose, such as a hum, comes back as words of little chance.
        maybe_hum = earlier.missed_clear_ms < HUM_MS
        return _chance(self.guesses) >= (MIN_REDO_CHANCE if maybe_hum else MIN_WORD_CHANCE)


def make_drafts(activity: Activity, pack: Pack, language: str, decoding: Decoding) -> list[Draft]:
    """One draft for each phrase. Words that cannot be right are left out, and count as missed."""
    looping = _looping(decoding.guesses)
    placed = place(activity, pack, decoding.guesses)
    drafts = []
    for phrase in pack:
        own = {at: guess for at, (home, guess) in enumerate(placed) if home == phrase}
        guesses = list(own.values())
        repeats = not looping.isdisjoint(own)
        cut_short = not decoding.finished and (repeats or len(placed) - 1 in own)
        imagined = _imagined(phrase, activity.speech_ms(phrase.span, CLEAR), guesses, decoding)
        if cut_short or imagined or _crammed(phrase, guesses):
            guesses, repeats = [], False
        guesses = spread(phrase, guesses)
        missed = max(_wordless(phrase, guesses), key=lambda span: activity.speech_ms(span, LIKELY))
        missed_ms, clear_ms = (activity.speech_ms(missed, chance) for chance in (LIKELY, CLEAR))
        # Too few words can be stretched over all the speech, so that no stretch is left bare.
        needed_ms = SLOWEST_SOUND_MS * sum(sounds(guess.text) for guess in guesses)
        missed_ms = max(missed_ms, activity.speech_ms(phrase.span, LIKELY) - needed_ms)
        drafts.append(Draft(phrase, language, guesses, repeats, missed, missed_ms, clear_ms))
    return drafts


def heard(drafts: Sequence[Draft]) -> Heard:
    """What a window's best drafts, in order, come to."""
    lines = []
    for language, turn in itertools.groupby(drafts, lambda draft: draft.language):
        words = [Word(*guess.span, guess.text) for draft in turn for guess in draft.guesses]
        lines += make_lines(words, language)
    # Among words, a short sound with none is a hum. With no word at all, Whisper may be broken.
    missed = [d.missed for d in drafts if d.unheard or (not lines and d.missed_clear_ms >= WORD_MS)]
    return Heard(lines, list(joined(missed, pause_ms=FRAME_MS)))


def _crammed(phrase: Phrase, guesses: Sequence[Guess]) -> bool:
    letters = sum(len(guess.text) for guess in guesses)
    return letters > 15 + MAX_LETTERS_PER_S * phrase.span.length_ms / 1000


def _imagined(phrase: Phrase, clear_ms: int, guesses: Sequence[Guess], decoding: Decoding) -> bool:
    if not guesses or clear_ms >= WORD_MS:
        return False
    # A lone short word has no context to make it likely, so over a real voice doubt is not enough.
    maybe_noise = phrase.faint or decoding.no_speech > MAX_NO_SPEECH
    if _chance(decoding.guesses) < (MIN_WORD_CHANCE if maybe_noise else MIN_LONE_WORD_CHANCE):
        return True
    doubted = _chance(guesses) < MIN_WORD_CHANCE or decoding.no_speech > MAX_NO_SPEECH
    return phrase.faint and doubted


def _chance(guesses: Sequence[Guess]) -> float:
    return fmean(guess.chance for guess in guesses)


def _wordless(phrase: Phrase, guesses: Sequence[Guess]) -> list[Span]:
    """The stretches before, between and after the words; many are empty."""
    starts = [phrase.span.start_ms, *(guess.span.end_ms + SLACK_MS for guess in guesses)]
    ends = [*(guess.span.start_ms - SLACK_MS for guess in guesses), phrase.span.end_ms]
    return [Span(start, max(start, end)) for start, end in zip(starts, ends, strict=True)]


def _looping(guesses: Sequence[Guess]) -> set[int]:
    """The numbers of the words that belong to a long repetition."""
    texts = [re.sub(r"\W", "", guess.text.lower()) for guess in guesses]
    ends = list(itertools.accumulate(map(len, texts)))
    return {
        at
        for match in REPETITION.finditer("".join(texts))
        if len(match[0]) >= min(MIN_LOOP_LETTERS, (MAX_STUTTERS + 1) * max(len(match[1]), 2))
        for at, end in enumerate(ends)
        if match.start() < end <= match.end()
    }
