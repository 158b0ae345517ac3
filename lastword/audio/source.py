"""One audio track of an uploaded file, decoded from start to end through whatever damage it has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Discard

from lastword.audio.clocks import ByteClock, duration_ms, forwards, silence
from lastword.audio.ffmpeg import open_sealed
from lastword.audio.framing import ogg_links
from lastword.audio.terms import PLAUSIBLE_RATES, Loss
from lastword.audio.timeline import Timed

# These have no timestamps: FFmpeg counts frames, and so closes up over damage.
_BARE_STREAMS = ("mp3", "aac", "ac3", "eac3")
_MAX_READ_ERRORS = 1000  # In a row. Some demuxers find their way after one; others never move.
_SHORTFALL_MS = 500  # Declared lengths count padding that is never decoded.


class Source:
    """The track's frames, timed from the file's start. Time never runs backwards."""

    def __init__(self, file: BinaryIO, index: int) -> None:
        self._file = file
        self._index = index
        self.ended_early = False

    def __iter__(self) -> Iterator[Timed | Loss]:
        end_ms = 0.0
        links: Sequence[range | None] = ogg_links(self._file) or [None]
        for link in links:
            offset_ms = end_ms
            for item in self._link(link):
                if isinstance(item, Timed):
                    item = Timed(offset_ms + item.start_ms, item.frame)
                    end_ms = item.start_ms + duration_ms(item.frame)
                yield item

    def _link(self, within: range | None) -> Iterator[Timed | Loss]:
        try:
            container = open_sealed(self._file, within=within)
        except av.FFmpegError:
            self.ended_early = True
            return
        if container.format.name == "aac":
            # FFmpeg's parser hides where in the file each frame was, and so what was skipped.
            container.close()
            container = open_sealed(self._file, fflags="+noparse")
        with container:
            for stream in container.streams.audio[self._index : self._index + 1]:
                for other in container.streams:
                    other.discard = Discard.default if other is stream else Discard.all
                origin_ms = (container.start_time or 0) / 1000
                if stream.start_time is not None:  # Sound may start after the picture does.
                    yield from silence(_ms(stream, stream.start_time) - origin_ms)
                yield from forwards(self._frames(container, stream), origin_ms)

    def _frames(self, container: InputContainer, stream: av.AudioStream) -> Iterator[Timed | Loss]:
        codec = stream.cctx.name
        clock = ByteClock() if container.format.name in _BARE_STREAMS else None
        end_ms, broken = (container.start_time or 0) / 1000, False
        for packet, frames in _decoded(container, stream):
            if packet is not None:
                # PCM is read in blocks of any size, so a whole file's last is marked short too.
                broken = frames is None or (packet.is_corrupt and not codec.startswith("pcm"))
                end_ms += clock.lost_ms(packet, frames or []) if clock else 0
                if clock and codec.startswith("mp"):
                    broken = clock.is_short_mp3_frame(bytes(packet))
            if frames is None:
                broken |= packet is None
                yield Loss()
            for frame in frames or ():
                start_ms = end_ms if clock or frame.time is None else frame.time * 1000
                end_ms = start_ms + duration_ms(frame)
                yield Timed(start_ms, frame)
        self.ended_early = broken or self._falls_short(container, stream, end_ms)

    @staticmethod
    def _falls_short(container: InputContainer, stream: av.AudioStream, end_ms: float) -> bool:
        if container.duration_estimation_method != "stream" or container.format.name == "ogg":
            return False
        if stream.duration is not None:
            return end_ms + _SHORTFALL_MS < _ms(stream, stream.duration)
        alone = len(container.streams) == 1
        return alone and end_ms + _SHORTFALL_MS < (container.duration or 0) / 1000


def _decoded(
    container: InputContainer, stream: av.AudioStream
) -> Iterator[tuple[av.Packet[av.AudioStream] | None, list[av.AudioFrame] | None]]:
    """Each packet and its frames. No frames if reading failed; no packet for the decoder's last."""
    errors = 0
    while errors < _MAX_READ_ERRORS:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    errors = 0
                    yield packet, _decode(stream, packet)
            break
        except av.FFmpegError:
            errors += 1
            yield None, None
    yield None, _decode(stream, None) or []


def _decode(
    stream: av.AudioStream, packet: av.Packet[av.AudioStream] | None
) -> list[av.AudioFrame] | None:
    try:
        frames = stream.decode(packet)
    except av.FFmpegError:
        return None
    return frames if all(frame.sample_rate in PLAUSIBLE_RATES for frame in frames) else None


def _ms(stream: av.AudioStream, ticks: int) -> float:
    return float(ticks * stream.time_base) * 1000
