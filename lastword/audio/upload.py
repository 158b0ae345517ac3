"""An uploaded file, checked and then re-cut into chunks like a recorder's."""

import heapq
import io
import math
from collections.abc import Iterator
from typing import BinaryIO

import av

from lastword.audio import lossless
from lastword.audio.ffmpeg import open_sealed
from lastword.audio.source import Source
from lastword.audio.terms import SAMPLES_PER_MS, BadAudio, Piece, Span
from lastword.audio.timeline import lay_out, render

_CHUNK_MS = 20_000


def check_upload(file: BinaryIO, max_ms: int) -> int | None:
    if not file.seek(0, io.SEEK_END):
        raise BadAudio("The file is empty.")
    try:
        with open_sealed(file) as container:
            if not container.streams.audio:
                raise BadAudio("The file has no sound.")
            return container.duration and container.duration // 1000
    except av.FFmpegError:
        raise BadAudio("The file is not audio or video.") from None


class Upload:
    def __init__(self, file: BinaryIO, max_ms: int) -> None:
        self._file = file
        self._max_ms = max_ms
        self.truncated = False
        self.too_long = False

    def __iter__(self) -> Iterator[bytes]:
        header = lossless.HEADER
        pieces = heapq.merge(lay_out(Source(self._file, 0)), key=lambda piece: piece.start)
        for span, within in _slots(pieces, self._max_ms):
            samples, covered = render(within, span)
            yield header + b"".join(
                lossless.cluster(a, samples[(a - span.start_ms) * 16 : (b - span.start_ms) * 16])
                for a, b in covered
            )
            header = b""


def _slots(pieces: Iterator[Piece], max_ms: int) -> Iterator[tuple[Span, list[Piece]]]:
    held: list[Piece] = []
    start_ms = 0
    for piece in pieces:
        while piece.start >= (start_ms + _CHUNK_MS) * SAMPLES_PER_MS:
            if held:
                yield Span(start_ms, start_ms + _CHUNK_MS), held
            start_ms += _CHUNK_MS
            held = [p for p in held if p.end > start_ms * SAMPLES_PER_MS]
        held.append(piece)
    if held:
        yield Span(start_ms, math.ceil(max(p.end for p in held) / SAMPLES_PER_MS)), held
