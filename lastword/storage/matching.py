"""What it means for a line to match a query, and the keys by which the index finds such lines.

A word matches from its start: budget finds Budgets. In Korean, where particles attach, and in the
scripts that have no spaces, it matches anywhere: 회의 finds 주간회의록을. A particle in the
query may be another in the line, or none: 회의록을 finds 회의록이.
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

_PARTICLES = """이 가 은 는 을 를 의 에 도 만 와 과 로 으로 랑 이랑 께 께서 에서 에게 한테 부터 까지
                보다 처럼 마다 하고 입니다"""
_ENDING = f"(?:{'|'.join(_PARTICLES.split())}){{1,2}}"  # They stack, as in 에서는.
# From one syllable, 회의 would find 회가 and 결과 결은.
_INFLECTED = regex.compile(rf"(?P<stem>.*?(?:\p{{Hangul}}\p{{Hangul}}|[a-z0-9])){_ENDING}\W*")

_WORD = regex.compile(rf"(?P<joined>{_JOINED}+)|{SPACED_LETTER}+", regex.V1)
_CLUSTER = regex.compile(r"\X")
_IGNORED = regex.compile(r"[\u0300-\u036f\p{Default_Ignorable_Code_Point}]")  # Accents, joiners.


def keys_of_line(text: str) -> list[int]:
    return sorted({_hash(key) for word in _words(text) for key in _keys_of_word(word)})


class Query:
    """Words that must all be in one line, in any order. No character is an operator."""

    def __init__(self, text: str) -> None:
        pieces = [_Piece(piece) for piece in dict.fromkeys(text.split()) if _words(piece)]
        self.keys = sorted({_hash(key) for piece in pieces for key in piece.keys})
        self._patterns = [piece.pattern for piece in pieces]

    def matches(self, text: str) -> list[Span]:
        """Where in the text the words are, or nothing if one of them is missing."""
        at_once = _fold_whole(text)  # Most texts fail, and need no positions.
        if not all(pattern.search(at_once) for pattern in self._patterns):
            return []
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


class _Piece:
    """What stands between a query's spaces. Punctuation keeps its words together, as in e-mail."""

    def __init__(self, text: str) -> None:
        words = _words(text)
        pattern = _pattern(words)
        if inflected := _INFLECTED.fullmatch(_fold(text)[0]):
            # It may be no particle at all, so the stem must end a word: 전문가 is not in 전문적.
            words = _words(inflected["stem"])
            pattern += f"|{_pattern(words)}(?=(?:{_ENDING})?(?!{_LETTER}))"
        self.keys = [key for word in words for key in _keys_to_find(word)]
        self.pattern = regex.compile(pattern, regex.V1, cache_pattern=False)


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


def _pattern(words: list[regex.Match[str]]) -> str:
    def one(word: regex.Match[str]) -> str:
        if word["joined"]:
            return word[0]
        end = f"(?!{SPACED_LETTER})" if len(word[0]) < SHORTEST_PREFIX else ""
        return f"(?<!{SPACED_LETTER}){word[0]}{end}"

    return f"[^{_LETTER}]*".join(map(one, words))


def _fold(text: str) -> tuple[str, list[Span]]:
    """The text without case or accents, and where in the original each character came from."""
    folded, origins = [], []
    for cluster in _CLUSTER.finditer(text):
        folded.append(letters := _fold_cluster(cluster[0]))
        origins += [cluster.span()] * len(letters)
    return "".join(folded), origins


def _fold_whole(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _IGNORED.sub("", plain))


_fold_cluster = lru_cache(maxsize=8192)(_fold_whole)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
