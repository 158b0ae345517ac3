"""One run's byte stream: where each chunk lies in it, and the samples of any window."""

from __future__ import annotations

import contextlib
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

import av

from lastword.audio import lossless
from lastword.audio.codec import Codec
from lastword.audio.containers import Track, mp4, ogg, webm
from lastword.audio.containers.parts import Stretches
from lastword.audio.terms import (
    JITTER_MS,
    JUMP_MS,
    MAX_SILENCE_MS,
    PLAUSIBLE_RATES,
    SAMPLES_PER_MS,
    UPLOAD_MIME_TYPE,
    BadAudio,
    Loss,
    Packet,
    Samples,
    Span,
)
from lastword.audio.timeline import Timed, lay_out, render
from lastword.audio.timestamps import Series, lost_end_ms, mended, with_jumps_closed

# What a decoder must hear before a window to give the samples it would in the whole run.
PRE_ROLL_MS = 1000

_MIME_TYPES = [f"{kind}/{name}" for kind in ("audio", "video") for name in ("webm", "ogg", "mp4")]
_STAND_INS: tuple[Track, ...] = (*webm.STAND_INS, *ogg.STAND_INS, *mp4.STAND_INS, lossless.TRACK)
_MIN_HOLE_MS = 20
_MAX_PLACED_JUMP_MS = 60_000


def check_mime_type(mime_type: str) -> None:
    if _essence(mime_type) not in (*_MIME_TYPES, _essence(UPLOAD_MIME_TYPE)):
        raise BadAudio(f"This type of recording is not supported; use {', '.join(_MIME_TYPES)}.")


@dataclass(frozen=True)
class Decoded:
    """A window's mono samples at RATE. Its holes are silent in them, and timed in the run."""

    samples: Samples
    holes: list[Span]
    end_ms: int


@dataclass(frozen=True)
class Recording:
    """What a run's header says. The bytes name the container: recorders mislabel theirs."""

    _track: Track

    @classmethod
    def open(cls, mime_type: str, opening: bytes) -> Recording | None:
        """Read the header from the run's first bytes. None while it is incomplete or unreadable."""
        for read_header in (webm.read_header, ogg.read_header, mp4.read_header):
            with contextlib.suppress(ValueError, OverflowError, struct.error, av.FFmpegError):
                track: Track = read_header(opening)
                if track.codec.rate in PLAUSIBLE_RATES and track.codec.decoder():
                    return cls(track)
        return None

    @classmethod
    def without_header(cls, mime_type: str, chunks: Sequence[bytes]) -> Recording | None:
        """Stand in for a lost header with a usual one, if one fits these chunks of the run."""
        candidates = (cls(track) for track in _STAND_INS)
        return next((recording for recording in candidates if recording.fits(chunks)), None)

    @property
    def codec(self) -> Codec:
        return self._track.codec

    def packets(self, chunks: Iterable[tuple[int, bytes]]) -> Iterator[Packet | Loss]:
        """The packets as they are stamped, and the breaks between them. Reads chunks lazily."""
        return self._track.demux(_stretches(chunks))

    def place(self, chunk: bytes) -> Span | None:
        """Where the chunk lies in the run: all of it, or a part. None if it cannot tell alone."""
        parts: list[list[Packet]] = []
        for series in mended(self._track.demux([[chunk]])):
            if (
                not parts
                or not -JUMP_MS <= series.start_ms - parts[-1][-1].end_ms <= _MAX_PLACED_JUMP_MS
            ):
                parts.append([])
            parts[-1] += series.packets
        if not parts:
            return None
        packets = max(parts, key=len)
        span = Span(max(0, math.ceil(packets[0].start_ms)), math.floor(packets[-1].end_ms))
        return span if span.start_ms < span.end_ms else None

    def decode(
        self, chunks: Iterable[tuple[int, bytes]], start_ms: int, end_ms: int | None
    ) -> Decoded:
        """The window from start_ms to end_ms, or to the end of the audio.

        `chunks` are (number, bytes) in order, from PRE_ROLL_MS before the window to the first that
        starts after it. Any may be missing or damaged.
        """
        items = list(self.packets(chunks))
        series = mended(items)
        if end_ms is None:
            series = list(with_jumps_closed(series, start_ms, MAX_SILENCE_MS))
        # Audio just past the end shapes the last samples, through the resampler and the drift.
        wanted = (start_ms - PRE_ROLL_MS, math.inf if end_ms is None else end_ms + PRE_ROLL_MS)
        pieces = list(lay_out(self._frames(series, *wanted)))
        if end_ms is None:
            heard = max((piece.end for piece in pieces), default=0)
            end_ms = max(start_ms, _end_ms(heard / SAMPLES_PER_MS, start_ms, series, items))
        samples, covered = render(pieces, Span(start_ms, end_ms))
        return Decoded(samples, _holes(Span(start_ms, end_ms), covered), end_ms)

    def _frames(
        self, series: list[Series], start_ms: float, end_ms: float
    ) -> Iterator[Timed | Loss]:
        decoder = self.codec.decoder()
        for this in series:
            if this.after_loss:
                yield Loss()
            for packet in this.packets:
                if packet.end_ms > start_ms and packet.start_ms < end_ms:
                    yield from frames_of(decoder, packet)

    def fits(self, chunks: Sequence[bytes], most_packets: int = 200) -> bool:
        """Whether nearly all packets decode, to the lengths that their timestamps leave."""
        decoder = self.codec.decoder()
        items = self._track.demux([chunks])
        packets = islice((item for item in items if isinstance(item, Packet)), most_packets)
        fitting = [
            isinstance(item, Timed)
            and abs(item.frame.samples * 1000 / item.frame.rate + item.start_ms - after.start_ms)
            < JITTER_MS
            for packet, after in pairwise(packets)
            for item in frames_of(decoder, packet)
        ]
        return sum(fitting) > 0.8 * len(fitting)


def _essence(mime_type: str) -> str:
    return mime_type.partition(";")[0].strip().lower()


def _stretches(chunks: Iterable[tuple[int, bytes]]) -> Stretches:
    """Each row of consecutive chunks."""
    for _, row in groupby(enumerate(chunks), lambda entry: entry[1][0] - entry[0]):
        yield (chunk for _, (_, chunk) in row)


def frames_of(decoder: av.AudioCodecContext, packet: Packet) -> Sequence[Timed | Loss]:
    # Opus reads zeros, as a disk leaves them, as a valid packet.
    if any(packet.data) or decoder.name.startswith("pcm"):
        with contextlib.suppress(av.FFmpegError):
            return [Timed(packet.start_ms, f) for f in decoder.decode(av.Packet(packet.data))]
    return [Loss(len(packet.data))]


def _end_ms(
    heard_ms: float, start_ms: int, series: list[Series], items: list[Packet | Loss]
) -> int:
    """Where the audio ends, counting what it should have held in bytes that gave none."""
    end_ms = max(heard_ms, series[-1].end_ms) if series else start_ms
    return math.ceil(end_ms + lost_end_ms(items, series))


def _holes(window: Span, covered: list[Span]) -> list[Span]:
    starts = [window.start_ms, *(span.end_ms for span in covered)]
    ends = [*(span.start_ms for span in covered), window.end_ms]
    # A recorder's first packet may be stamped a little after 0.
    return [
        hole
        for hole in map(Span, starts, ends)
        if hole.end_ms - hole.start_ms >= _MIN_HOLE_MS and (hole.end_ms > JUMP_MS or not covered)
    ]
