"""Gives each line its speaker, and splits a line where the speaker changes."""

import bisect
import itertools
from collections import Counter
from collections.abc import Sequence

from lastword.processors.speakers.turns import Turn

Word = tuple[int, int, str]
"""Start and end on the meeting's timeline, in ms, and text."""

# A split must put this much more speech under the right speaker. Whisper's word times are often a
# few tenths of a second off, so in mid-phrase one word is not enough.
SPLIT_MS = 700
SPLIT_AT_BREAK_MS = 150
BREAK_PAUSE_MS = 400
PUNCTUATION = tuple(",;:.?!-\u2014\u2026\u3001\u3002\uff0c\uff1f\uff01\u060c\u061f")
MOST_PER_WORD_MS = 600  # A longer word has usually been stretched over a pause.


def attribute(
    lines: Sequence[Sequence[Word]], turns: Sequence[Turn]
) -> list[list[tuple[int, int]]]:
    """Each line's parts, as the index of the part's first word and its speaker.

    Speakers are numbered afresh, from 0 in order of first appearance, so that each has a line.
    """
    timeline = Timeline(turns)
    numbers: dict[int, int] = {}
    return [
        [(at, numbers.setdefault(who, len(numbers))) for at, who in _parts(words, timeline)]
        for words in lines
    ]


class Timeline:
    """Says who speaks when, in logarithmic time. Turns may overlap."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._edges_ms = sorted({ms for turn in turns for ms in (turn.start_ms, turn.end_ms)})
        self._speaking: list[list[int]] = [[] for _ in self._edges_ms]
        self._at_edge = {ms: turn.speaker for turn in turns for ms in (turn.start_ms, turn.end_ms)}
        for start_ms, end_ms, speaker in turns:
            for stretch in self._stretches(start_ms, end_ms):
                self._speaking[stretch].append(speaker)

    def overlaps_ms(self, start_ms: int, end_ms: int) -> Counter[int]:
        overlaps: Counter[int] = Counter()
        for stretch in self._stretches(start_ms, end_ms):
            first_ms, last_ms = self._edges_ms[stretch : stretch + 2]
            for speaker in self._speaking[stretch]:
                overlaps[speaker] += min(end_ms, last_ms) - max(start_ms, first_ms)
        return overlaps

    def speaker(self, start_ms: int, end_ms: int) -> int:
        """Whoever overlaps the span longest, or else speaks nearest to it."""
        if overlaps := self.overlaps_ms(start_ms, end_ms):
            return overlaps.most_common(1)[0][0]
        after = bisect.bisect_left(self._edges_ms, start_ms)
        edges_ms = self._edges_ms[max(after - 1, 0) : after + 1]
        return self._at_edge[min(edges_ms, key=lambda ms: max(start_ms - ms, ms - end_ms))]

    def _stretches(self, start_ms: int, end_ms: int) -> range:
        first = max(bisect.bisect_right(self._edges_ms, start_ms) - 1, 0)
        return range(first, bisect.bisect_left(self._edges_ms, end_ms, hi=len(self._edges_ms) - 1))


def _parts(words: Sequence[Word], timeline: Timeline) -> list[tuple[int, int]]:
    if not words:
        raise ValueError("A line with no words has no time.")
    parts: list[tuple[int, int]] = []
    for first, stop in itertools.pairwise([0, *_splits(words, timeline), len(words)]):
        speaker = timeline.speaker(words[first][0], words[stop - 1][1])
        if not parts or parts[-1][1] != speaker:
            parts.append((first, speaker))
    return parts


def _splits(words: Sequence[Word], timeline: Timeline) -> tuple[int, ...]:
    """The splits that put the most speech under the right speaker, less what they cost."""
    speakers = timeline.overlaps_ms(words[0][0], words[-1][1])
    if len(speakers) < 2:
        return ()
    # For each speaker, the best way to reach this word with them speaking: its merit and splits.
    best: dict[int, tuple[float, tuple[int, ...]]] = dict.fromkeys(speakers, (0, ()))
    for at, (start_ms, end_ms, _) in enumerate(words):
        merit, splits = max(best.values())
        change = (merit - _split_cost_ms(words[at - 1], words[at]), (*splits, at))
        overlaps_ms = timeline.overlaps_ms(start_ms, end_ms)
        weight = MOST_PER_WORD_MS / max(end_ms - start_ms, MOST_PER_WORD_MS)
        for speaker, stay in best.items():
            merit, splits = stay if stay[0] >= change[0] else change
            best[speaker] = (merit + weight * overlaps_ms[speaker], splits)
    return max(best.values())[1]


def _split_cost_ms(before: Word, after: Word) -> float:
    pause = min(max(after[0] - before[1], 0) / BREAK_PAUSE_MS, 1)
    clarity = 1 if before[2].rstrip().endswith(PUNCTUATION) else pause
    return SPLIT_MS - clarity * (SPLIT_MS - SPLIT_AT_BREAK_MS)
