"""The lines that best tell who a speaker is. The audio is gone, so nobody can listen."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from lastword.gateway.models import Segment

QUOTES = 3
APART_MS = 30_000
ENOUGH_WORDS = 20

_INTRODUCTION = re.compile(
    r"(?i:\bmy name(?: is|'s)\b)|\b(?:I'm|I am|[Tt]his is) [A-Z][a-z]+"
    r"|제 이름은|(?:저는|팀의?) .{1,12}(?:입니다|(?:이)?라고 합니다)"
)
_ABOUT_ONESELF = re.compile(r"(?i)\b(?:I|my|our)\b|저는|제가|저희|내가")


def telling_quotes(segments: list[Segment]) -> dict[str | None, list[Segment]]:
    """Introductions first, then lines with many words that only this speaker used."""
    lines: dict[str | None, list[Segment]] = defaultdict(list)
    for segment in segments:
        lines[segment.speaker].append(segment)
    users = Counter(word for own in lines.values() for word in _words(own))

    def merit(segment: Segment) -> tuple[bool, float]:
        own_words = min(ENOUGH_WORDS, sum(users[word] ** -2 for word in _words([segment])))
        weight = 1.5 if _ABOUT_ONESELF.search(segment.text) else 1
        return bool(_INTRODUCTION.search(segment.text)), weight * own_words

    return {who: _spread(sorted(own, key=merit, reverse=True)) for who, own in lines.items()}


def _words(segments: Iterable[Segment]) -> set[str]:
    return {word for segment in segments for word in re.findall(r"\w+", segment.text.lower())}


def _spread(ranked: list[Segment]) -> list[Segment]:
    """From different moments if there are any, since one turn could be misattributed."""
    chosen: list[Segment] = []
    for apart_ms in (APART_MS, 1):
        for segment in ranked:
            if len(chosen) < QUOTES and all(
                abs(segment.start_ms - other.start_ms) >= apart_ms for other in chosen
            ):
                chosen.append(segment)
    return chosen
