"""Compares a transcript with a reference in STM format: by word, or by character for Korean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jiwer
from whisper_normalizer.english import EnglishTextNormalizer

TIME_TOLERANCE_MS = 500


class Passage(NamedTuple):
    start_ms: float
    end_ms: float
    text: str


@dataclass(frozen=True)
class Score:
    error: float
    """Wrong, missing and extra units, in percent of the reference's."""
    misplaced: float | None
    """Percent of the right units that are in a line away from their turn. None with no times."""
    longest_dropped: int
    longest_invented: int
    longest_line_s: float


def read_reference(path: Path) -> list[Passage]:
    rows = (line.split(maxsplit=5) for line in path.read_text(encoding="utf-8").splitlines())
    return [Passage(float(row[3]) * 1000, float(row[4]) * 1000, row[5]) for row in rows]


def score(reference: Sequence[Passage], transcript: Sequence[Passage]) -> Score:
    by_character = any(re.search("[가-힣]", turn.text) for turn in reference)
    truth, result = _units(reference, by_character), _units(transcript, by_character)
    output = jiwer.process_words(*(" ".join(u.text for u in side) for side in (truth, result)))

    def edits(kind: str) -> list[jiwer.AlignmentChunk]:
        return [chunk for chunk in output.alignments[0] if chunk.type == kind]

    distances_ms = [
        max(turn.start_ms - line.end_ms, line.start_ms - turn.end_ms)
        for chunk in edits("equal")
        for turn, line in zip(
            truth[chunk.ref_start_idx : chunk.ref_end_idx],
            result[chunk.hyp_start_idx : chunk.hyp_end_idx],
            strict=True,
        )
        if turn.end_ms
    ]
    misplaced = sum(distance_ms > TIME_TOLERANCE_MS for distance_ms in distances_ms)
    return Score(
        error=100 * output.wer,
        misplaced=100 * misplaced / len(distances_ms) if distances_ms else None,
        longest_dropped=max((c.ref_end_idx - c.ref_start_idx for c in edits("delete")), default=0),
        longest_invented=max((c.hyp_end_idx - c.hyp_start_idx for c in edits("insert")), default=0),
        longest_line_s=max((line.end_ms - line.start_ms for line in transcript), default=0) / 1000,
    )


def _units(passages: Sequence[Passage], by_character: bool) -> list[Passage]:
    """Each word or character, with its passage's times."""
    normalised = EnglishTextNormalizer()
    return [
        passage._replace(text=unit)
        for passage in passages
        for unit in (
            filter(str.isalnum, passage.text.lower())
            if by_character
            else normalised(passage.text).split()
        )
    ]
