"""Cuts a window's speech into utterances: a few seconds, each of one voice."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speakers.networks import (
    CHUNK,
    CHUNK_FRAMES,
    FIRST_FRAME,
    FRAME,
    Floats,
    Passes,
    Segmenter,
)

FRAME_MS = FRAME / SAMPLES_PER_MS
STEP_FRAMES = CHUNK_FRAMES // 2  # Each frame is heard twice, once away from the chunk's edges.
PAUSE_FRAMES = round(250 / FRAME_MS)
SHORTEST_FRAMES = round(100 / FRAME_MS)
LONGEST_FRAMES = round(4000 / FRAME_MS)
FAINT = 0.1  # 20 dB under the utterance's loud frames.
NOBODY = -1


class Utterance(NamedTuple):
    start_ms: int
    end_ms: int
    samples: Samples
    """What to embed: without the frames where another voice is heard too, if enough is left."""
    speech_s: float
    """How much of that is loud enough to be the voice, and not the room around a mumble."""
    continues: float
    """The chance, judged from the segmentation alone, that the one before has the same voice."""


class Chunk(NamedTuple):
    first: int
    voices: Floats

    def share(self, frames: slice) -> Floats:
        """How many of these frames each of the chunk's voices has."""
        start, stop = (max(frame - self.first, 0) for frame in (frames.start, frames.stop))
        share: Floats = self.voices[start:stop].sum(axis=0)
        return share


def find_utterances(segmenter: Segmenter, samples: Samples, passes: Passes) -> Iterator[Utterance]:
    frames = (len(samples) - FIRST_FRAME) // FRAME
    if frames < SHORTEST_FRAMES:
        return
    last = max(frames - CHUNK_FRAMES, 0)
    firsts = np.linspace(0, last, -(-last // STEP_FRAMES) + 1, dtype=int).tolist()
    voices = passes.run(segmenter.voices, [samples[first * FRAME :][:CHUNK] for first in firsts])
    chunks = [Chunk(at, its[: frames - at]) for at, its in zip(firsts, voices, strict=True)]

    tracks = _stitched(chunks, frames)
    leader = np.where(tracks.sum(axis=1) > 0.5, tracks.argmax(axis=1), NOBODY)
    alone = (leader != NOBODY) & (tracks.sum(axis=1) < 1.5)
    framed = samples[FIRST_FRAME:][: frames * FRAME].reshape(frames, FRAME)
    previous = slice(0, 0)
    for span in _spans(leader):
        heard = framed[span][alone[span]] if alone[span].mean() >= 0.5 else framed[span]
        loudness = heard.std(axis=1)
        yield Utterance(
            round((FIRST_FRAME + span.start * FRAME) / SAMPLES_PER_MS),
            round((FIRST_FRAME + span.stop * FRAME) / SAMPLES_PER_MS),
            heard.ravel(),
            int((loudness >= FAINT * np.quantile(loudness, 0.9)).sum()) * FRAME_MS / 1000,
            _same_voice(chunks, previous, span),
        )
        previous = span


def _stitched(chunks: list[Chunk], frames: int) -> Floats:
    """Averages the chunks, each with its voices in the order that best fits the one before."""
    total, weight = np.zeros((frames, 3), np.float32), np.zeros((frames, 1), np.float32)
    for first, voices in chunks:
        span = slice(first, first + len(voices))
        fit = total[span].T @ voices
        order = max(itertools.permutations(range(3)), key=lambda order: fit[:, order].trace())
        trust = np.hamming(CHUNK_FRAMES)[: len(voices), None]
        total[span] += trust * voices[:, order]
        weight[span] += trust
    return total / weight


def _spans(leader: NDArray[np.intp]) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(leader, prepend=NOBODY, append=NOBODY)).tolist()
    runs: list[tuple[int, int]] = []
    for start, stop in itertools.pairwise(edges):
        if leader[start] == NOBODY or stop - start < SHORTEST_FRAMES:
            continue
        if runs and leader[runs[-1][0]] == leader[start] and start - runs[-1][1] < PAUSE_FRAMES:
            start = runs.pop()[0]
        runs.append((start, stop))
    for start, stop in runs:
        cuts = np.linspace(start, stop, -(-(stop - start) // LONGEST_FRAMES) + 1, dtype=int)
        yield from itertools.starmap(slice, itertools.pairwise(cuts.tolist()))


def _same_voice(chunks: list[Chunk], one: slice, other: slice) -> float:
    """One half when no chunk holds some of both."""
    same, pairs = 0.5, 1.0
    for chunk in chunks:
        if one.stop > chunk.first > other.start - CHUNK_FRAMES:
            ones, others = chunk.share(one), chunk.share(other)
            same += float(ones @ others)
            pairs += float(ones.sum() * others.sum())
    return same / pairs
