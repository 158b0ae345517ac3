"""What every diarizer returns."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple


class Turn(NamedTuple):
    start_ms: int
    end_ms: int
    speaker: int
    """Speakers are numbered from 0, in order of first appearance."""


def make_turns(spans: Iterable[tuple[int, int, Hashable]]) -> list[Turn]:
    """Puts labelled spans in order, numbers their labels, and joins those that touch."""
    numbers: dict[Hashable, int] = {}
    turns: list[Turn] = []
    for start_ms, end_ms, label in sorted(spans, key=lambda span: span[:2]):
        speaker = numbers.setdefault(label, len(numbers))
        if turns and turns[-1].speaker == speaker and start_ms <= turns[-1].end_ms:
            earlier = turns.pop()
            start_ms, end_ms = earlier.start_ms, max(earlier.end_ms, end_ms)
        turns.append(Turn(start_ms, end_ms, speaker))
    return turns
