"""Regroups a transcript's lines into sentences, each with the ids of the lines it came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lastword.processors.minutes.extracts import english, korean
from lastword.processors.minutes.extracts.cues import Wording
from lastword.processors.minutes.terms import Line

_MAX_JOINED_BYTES = 320
_MAX_LINE_MS = 30_000  # Lines that start further apart have a silence between them.

_HANGUL = re.compile(r"[가-힣]")
# Whisper often leaves Korean unpunctuated, but its polite endings close a sentence anyway.
_KOREAN_END = (
    r"(?:(?<=니다|시다|[어아에예해세네게까데래나가군돼봐줘]요|니까)(?<![^습입합됩]니까)|(?<=죠))"
)
_TITLES = r"(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs)\.)(?<!\bMrs\.)(?<!\be\.g\.)(?<!\bi\.e\.)"
_BREAK = re.compile(rf"(?<=[.?!]){_TITLES}\s+(?![a-z])|(?<=[。\uff1f\uff01])\s*|{_KOREAN_END}\s+")
_CLOSED = re.compile(rf"(?:[.?!。\uff1f\uff01]['\"\u201d]?|{_KOREAN_END})$")


@dataclass(frozen=True)
class Sentence:
    text: str
    evidence: list[str]
    speaker: str | None
    start_ms: int

    @property
    def is_korean(self) -> bool:
        # By its script: a line's language is that of its stretch, and meetings mix them.
        return _HANGUL.search(self.text) is not None

    @property
    def wording(self) -> Wording:
        return korean if self.is_korean else english

    def followed_by(self, other: "Sentence") -> "Sentence":
        evidence = list(dict.fromkeys(self.evidence + other.evidence))
        return replace(self, text=f"{self.text} {other.text}", evidence=evidence)


def split_sentences(lines: Sequence[Line]) -> Iterator[Sentence]:
    # With no sentence ends to go by, a line is the best unit there is.
    punctuated = 5 * sum(bool(_CLOSED.search(line.text.strip())) for line in lines) >= len(lines)
    last, last_ms = None, 0
    for line in lines:
        for text in filter(None, _BREAK.split(line.text.strip())):
            sentence = Sentence(text, [line.id], line.speaker, line.start_ms)
            close_by = line.start_ms - last_ms <= _MAX_LINE_MS
            if last and punctuated and close_by and _continues(last, sentence):
                last = last.followed_by(sentence)
            else:
                if last:
                    yield last
                last = sentence
            last_ms = line.start_ms
    if last:
        yield last


def _continues(first: Sentence, second: Sentence) -> bool:
    return (
        first.speaker == second.speaker
        and not _CLOSED.search(first.text)
        and (second.text[0].islower() or (first.is_korean and second.is_korean))
        and len((first.text + second.text).encode()) <= _MAX_JOINED_BYTES
    )
