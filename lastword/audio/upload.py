"""An uploaded file, re-cut into chunks like a recorder's."""

import heapq
import math
from collections.abc import Iterator
from typing import BinaryIO

from lastword.audio import lossless
from lastword.audio.framing import is_cut_short
from lastword.audio.probe import probe
from lastword.audio.source import Source
from lastword.audio.terms import JUMP_MS, SAMPLES_PER_MS, Piece, Span
from lastword.audio.timeline import lay_out, render

_CHUNK_MS = 20_000


class Upload:
    """Yields chunks of UPLOAD_MIME_TYPE, the same ones each time, or BadAudio before the first.

    After the last, `truncated` says that the file breaks off, and `too_long` that audio past
    max_ms was left out.
    """

    def __init__(self, file: BinaryIO, max_ms: int) -> None:
        self._file = file
        self._max_ms = max_ms
        self.truncated = False
        self.too_long = False

    def __iter__(self) -> Iterator[bytes]:
        contents = probe(self._file)
        sources = [Source(self._file, index) for index in contents.tracks]
        pieces = heapq.merge(*map(lay_out, sources), key=lambda piece: piece.start)
        header = lossless.HEADER
        for slot, within in _slots(self._up_to_limit(pieces)):
            if chunk := _chunk(slot, within):
                yield header + chunk
                header = b""
        self.truncated = not self.too_long and (
            all(source.ended_early for source in sources)
            or is_cut_short(self._file, contents.container_format)
        )

    def _up_to_limit(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        limit = self._max_ms * SAMPLES_PER_MS
        for piece in pieces:
            if piece.start < limit:
                yield Piece(piece.start, piece.samples[: limit - piece.start])
            # A file of just the allowed length still has its last frame's padding.
            if piece.end > limit + JUMP_MS * SAMPLES_PER_MS:
                self.too_long = True
                return


def _slots(pieces: Iterator[Piece]) -> Iterator[tuple[Span, list[Piece]]]:
    """Each chunk's span, and the pieces that reach into it."""
    held: list[Piece] = []
    start_ms = 0
    for piece in pieces:
        while piece.start >= (start_ms + _CHUNK_MS) * SAMPLES_PER_MS:
            if held:
                yield Span(start_ms, start_ms + _CHUNK_MS), held
            start_ms += _CHUNK_MS
            held = [kept for kept in held if kept.end > start_ms * SAMPLES_PER_MS]
        held.append(piece)
    end_ms = math.ceil(max((piece.end for piece in held), default=0) / SAMPLES_PER_MS)
    for at_ms in range(start_ms, end_ms, _CHUNK_MS):
        yield Span(at_ms, at_ms + _CHUNK_MS), held


def _chunk(slot: Span, pieces: list[Piece]) -> bytes:
    """A cluster for each unbroken part of the slot, so that its holes stay holes."""
    samples, covered = render(pieces, slot)
    by_ms = samples.reshape(-1, SAMPLES_PER_MS)
    return b"".join(
        lossless.cluster(start_ms, by_ms[start_ms - slot.start_ms : end_ms - slot.start_ms].ravel())
        for start_ms, end_ms in covered
    )
