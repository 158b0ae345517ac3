"""Picks, from any number of names and terms, the few that Whisper may just have misheard.

Whisper's prompt holds only a few dozen, and it repeats a prompt when it hears nothing. So it first
listens with none, and is then reminded only of the terms that sound like something it wrote.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from lastword.processors.speech.drafts import Draft
from lastword.processors.speech.network import Guess

MAX_WORDS = 5  # The most that one term is misheard as.
# How alike a term and some words must sound, in percent: more, the surer Whisper was of the words.
ALIKE_IF_UNSURE, ALIKE_IF_SURE = 62, 92
ALIKE_OVERALL = 80  # A reminder may change the spelling of a phrase, but hardly its sound.

# Hangul's letters in Latin ones, so that a term in either script is found in the other.
_JAMO = {
    0x1100: "k k n d d r m b b s s - j j j k t p h",
    0x1161: "a e ia ie o e io ie o ua ue ue io u uo ue ui iu - i i",
    0x11A8: "k k k n n n t l k m l l l p l m p p t t n t t k t p -",
}
_HANGUL = {
    first + number: latin.strip("-")
    for first, letters in _JAMO.items()
    for number, latin in enumerate(letters.split())
}
_SPELLINGS = {
    "ph|f|v|b": "p",
    "ch|sh|j|g(?=[eiy])": "j",
    "c(?=[eiy])|z": "s",
    "x": "ks",
    "gh|h": "",
    "[cqg]": "k",
    "d": "t",
    "l": "r",
    "[ey]": "i",
    "[ow]": "u",
    r"(.)\1+": r"\1",
}


def misheard(vocabulary: Sequence[str], guesses: Sequence[Guess]) -> list[str]:
    """The terms that the words sound like but do not spell, the likeliest first."""
    if not vocabulary or not guesses:
        return []
    sounds, chances = zip(*_stretches(guesses), strict=True)
    needed = ALIKE_IF_UNSURE + (ALIKE_IF_SURE - ALIKE_IF_UNSURE) * np.array(chances)
    alike = process.cdist(_sounds(tuple(vocabulary)), sounds, scorer=fuzz.ratio, dtype=np.uint8)
    margins = (alike - needed).max(axis=1)
    close = sorted(np.flatnonzero(margins >= 0).tolist(), key=lambda at: -margins[at])
    return [vocabulary[at] for at in close if not _spells(guesses, vocabulary[at])]


def corrects(new: Draft, old: Draft, terms: Sequence[str]) -> bool:
    """Whether `new` spells one of the `terms` that `old` may have misheard, and is no worse."""
    if (new.suspect and not old.suspect) or (new.wrong and not old.wrong):
        return False
    alike = fuzz.ratio(_sound(_text(new.guesses)), _sound(_text(old.guesses)))
    return alike >= ALIKE_OVERALL and any(_spells(new.guesses, term) for term in terms)


def _stretches(guesses: Sequence[Guess]) -> Iterator[tuple[str, float]]:
    """Each few words in a row: their sound, and the chance of the least likely."""
    for first in range(len(guesses)):
        for end in range(first + 1, min(first + MAX_WORDS, len(guesses)) + 1):
            text, chance = _text(guesses[first:end]), min(g.chance for g in guesses[first:end])
            # A Korean particle joins the word before it.
            stems = (re.sub(rf"(?<=\w)[가-힣]{{{length}}}\W*$", "", text) for length in (1, 2))
            yield from ((_sound(each), chance) for each in {text, *stems})


def _spells(guesses: Sequence[Guess], term: str) -> bool:
    pattern = rf"(?<![a-z]){re.escape(term.casefold())}(?![a-z])"
    return bool(re.search(pattern, _text(guesses).casefold()))


def _text(guesses: Sequence[Guess]) -> str:
    return "".join(guess.text for guess in guesses)


@functools.lru_cache(maxsize=8)
def _sounds(vocabulary: tuple[str, ...]) -> list[str]:
    # Two empty sounds would count as alike.
    return [_sound(term) or "-" for term in vocabulary]


def _sound(text: str) -> str:
    """The text in letters that each stand for sounds that are easily taken for one another."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_HANGUL)
    sound = "".join(filter(str.isalnum, letters))
    for spelling, letter in _SPELLINGS.items():
        sound = re.sub(spelling, letter, sound)
    return sound
