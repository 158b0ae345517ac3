"""Groups timed words into sentence-sized lines."""

import itertools
import re
from collections.abc import Iterator, Sequence

from lastword.processors.speech.recogniser import Line, Word

MAX_LINE_MS = 15_000
LONG_PAUSE_MS = 1500
COMMA_MS = 400  # As a place to break a long sentence, a comma is worth a pause this long.
SENTENCE_END = re.compile(r"[.?!\u3002\uff1f\uff01\u061f\u0964][\"'\u201d\u2019)]*$")
ABBREVIATION = re.compile(r" ?((Mr|Mrs|Ms|Dr|Prof|St|vs)\.|([A-Za-z]\.){2,})")
# Thai, Lao, Burmese, Japanese and Chinese put no spaces between words.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def make_lines(words: Sequence[Word], language: str) -> list[Line]:
    """`words` are in order and do not overlap."""
    breaks = [at for at in range(1, len(words)) if _starts_line(words[at - 1], words[at])]
    return [
        Line(
            part[0].start_ms,
            part[-1].end_ms,
            "".join(word.text for word in part).strip(),
            language,
            tuple(part),
        )
        for start, end in itertools.pairwise([0, *breaks, len(words)])
        if start < end
        for part in _short_parts(words[start:end])
    ]


def _starts_line(previous: Word, word: Word) -> bool:
    if word.start_ms - previous.end_ms >= LONG_PAUSE_MS:
        return True
    return bool(SENTENCE_END.search(previous.text)) and not ABBREVIATION.fullmatch(previous.text)


def _short_parts(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    start_ms, end_ms = words[0].start_ms, words[-1].end_ms
    if end_ms - start_ms <= MAX_LINE_MS or len(words) == 1:
        yield words
        return

    def merit(at: int) -> float:
        previous, word = words[at - 1], words[at]
        pause_ms = word.start_ms - previous.end_ms + COMMA_MS * previous.text.endswith((",", ";"))
        return pause_ms - abs(word.start_ms - (start_ms + end_ms) / 2) / 10

    at = max(range(1, len(words)), key=merit)
    yield from _short_parts(words[:at])
    yield from _short_parts(words[at:])
