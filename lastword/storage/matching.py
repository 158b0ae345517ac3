"""What it means for a line to match a query, and the keys by which the index finds such lines.

A word matches from its start: budget finds Budgets. In Korean, where particles attach, and in the
scripts that have no spaces, it matches anywhere: 회의 finds 주간회의록을.
"""

import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache

import regex

Span = tuple[int, int]

SHORTEST_PREFIX = 4  # A shorter word matches only whole, or AI would find "aid" and "aim".
LONGEST_PREFIX = 12

_SCRIPTS = "Hangul", "Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"
_IN_SCRIPTS = "".join(rf"\p{{scx={script}}}" for script in _SCRIPTS)
_LETTER = r"[\p{L}\p{M}\p{N}]"
_JOINED = rf"[[\p{{L}}\p{{M}}]&&[{_IN_SCRIPTS}]--\p{{scx=Latin}}]"
SPACED_LETTER = rf"[{_LETTER}--{_JOINED}]"

_WORD = regex.compile(rf"(?P<joined>{_JOINED}+)|{SPACED_LETTER}+", regex.V1)
_CLUSTER = regex.compile(r"\X")
_IGNORED = regex.compile(r"[\u0300-\u036f\p{Default_Ignorable_Code_Point}]")  # Accents, joiners.


def keys_of_line(text: str) -> list[int]:
    return sorted({_hash(key) for word in _words(text) for key in _keys_of_word(word)})


class Query:
    """Words that must all be in one line, in any order. No character is an operator."""

    def __init__(self, text: str) -> None:
        # Punctuation within a piece keeps its words together, as in 3.5 or e-mail.
        pieces = [words for piece in dict.fromkeys(text.split()) if (words := _words(piece))]
        self.keys = sorted(
            {_hash(key) for words in pieces for word in words for key in _keys_to_find(word)}
        )
        self._patterns = list(map(_pattern, pieces))

    def matches(self, text: str) -> list[Span]:
        """Where in the text the words are, or nothing if one of them is missing."""
        folded, origins = _fold(text)
        spans: list[Span] = []
        for pattern in self._patterns:
            found = [
                (origins[match.start()][0], origins[match.end() - 1][1])
                for match in pattern.finditer(folded)
            ]
            if not found:
                return []
            spans += found
        return _merged(spans)


def _words(text: str) -> list[regex.Match[str]]:
    return list(_WORD.finditer(_fold(text)[0]))


def _keys_of_word(word: regex.Match[str]) -> Iterator[str]:
    text = word[0]
    if word["joined"]:
        yield from text
        yield from _pairs(text)
    else:
        yield from (text[:length] for length in range(SHORTEST_PREFIX, LONGEST_PREFIX + 1))


def _keys_to_find(word: regex.Match[str]) -> list[str]:
    text = word[0]
    return (_pairs(text) or [text]) if word["joined"] else [text[:LONGEST_PREFIX]]


def _pairs(text: str) -> list[str]:
    return [text[start : start + 2] for start in range(len(text) - 1)]


def _hash(key: str) -> int:
    """Numbers make a small, quick index. A collision only has one more line read and dropped."""
    return zlib.crc32(key.encode()) - 2**31


def _pattern(words: list[regex.Match[str]]) -> regex.Pattern[str]:
    def one(word: regex.Match[str]) -> str:
        if word["joined"]:
            return word[0]
        end = f"(?!{SPACED_LETTER})" if len(word[0]) < SHORTEST_PREFIX else ""
        return f"(?<!{SPACED_LETTER}){word[0]}{end}"

    return regex.compile(f"[^{_LETTER}]*".join(map(one, words)), regex.V1, cache_pattern=False)


def _fold(text: str) -> tuple[str, list[Span]]:
    """The text without case or accents, and where in the original each character came from."""
    folded, origins = [], []
    for cluster in _CLUSTER.finditer(text):
        folded.append(letters := _fold_cluster(cluster[0]))
        origins += [cluster.span()] * len(letters)
    return "".join(folded), origins


@lru_cache(maxsize=8192)
def _fold_cluster(cluster: str) -> str:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", cluster).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", plain))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
