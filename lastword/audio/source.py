"""One audio track of an uploaded file, decoded from start to end through whatever damage it has."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, tee
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard

from lastword.audio.ffmpeg import open_sealed
from lastword.audio.terms import JUMP_MS, PLAUSIBLE_RATES, RATE, SAMPLES_PER_MS, Loss
from lastword.audio.timeline import Timed

# These have no timestamps: FFmpeg counts frames, and so closes up over damage.
_BARE_STREAMS = ("mp3", "aac", "ac3", "eac3")
_MAX_BARE_FRAME_BYTES = 4096
_LOOK_AHEAD_FRAMES = 500
_MAX_READ_ERRORS = 1000  # In a row. Some demuxers find their way after one; others never move.
_SHORTFALL_MS = 500  # Declared lengths count padding that is never decoded.


class Source:
    """The track's frames, timed from the file's start. Time never runs backwards."""

    def __init__(self, file: BinaryIO, index: int) -> None:
        self._file = file
        self._index = index
        self.ended_early = False

    def __iter__(self) -> Iterator[Timed | Loss]:
        with self._open() as container:
            stream = container.streams.audio[self._index]
            for other in container.streams:
                other.discard = Discard.default if other is stream else Discard.all
            origin_ms = (container.start_time or 0) / 1000
            if stream.start_time is not None:  # Sound may start after the picture does.
                yield from _silence(float(stream.start_time * stream.time_base) * 1000 - origin_ms)
            yield from _forwards(self._frames(container, stream), origin_ms)

    def _open(self) -> InputContainer:
        container = open_sealed(self._file)
        if container.format.name != "aac":
            return container
        # FFmpeg's parser hides where in the file each frame was, and so what was skipped.
        container.close()
        return open_sealed(self._file, fflags="+noparse")

    def _frames(self, container: InputContainer, stream: av.AudioStream) -> Iterator[Timed | Loss]:
        codec = stream.cctx.name
        clock = _ByteClock() if container.format.name in _BARE_STREAMS else None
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
                end_ms = start_ms + _duration_ms(frame)
                yield Timed(start_ms, frame)
        self.ended_early = broken or self._falls_short(container, stream, end_ms)

    @staticmethod
    def _falls_short(container: InputContainer, stream: av.AudioStream, end_ms: float) -> bool:
        if container.duration_estimation_method != "stream" or container.format.name == "ogg":
            return False
        if stream.duration is not None:
            return end_ms + _SHORTFALL_MS < float(stream.duration * stream.time_base) * 1000
        alone = len(container.streams) == 1
        return alone and end_ms + _SHORTFALL_MS < (container.duration or 0) / 1000


class _ByteClock:
    """Time for a bare stream: bytes that gave no audio last as long as those that did."""

    def __init__(self) -> None:
        self._heard_ms = 0.0
        self._heard_bytes = 0
        self._next_byte = 0
        self._frame_sizes: dict[bytes, int] = {}

    def lost_ms(self, packet: av.Packet[av.AudioStream], frames: list[av.AudioFrame]) -> float:
        """The time lost between the last packet that decoded and this one."""
        if not frames or packet.pos is None or packet.size > _MAX_BARE_FRAME_BYTES:
            return 0
        lost_bytes = max(0, packet.pos - self._next_byte)
        lost_ms = lost_bytes * self._heard_ms / self._heard_bytes if self._heard_bytes else 0
        self._next_byte = packet.pos + packet.size
        self._heard_bytes += packet.size
        self._heard_ms += sum(map(_duration_ms, frames))
        return lost_ms

    def is_short_mp3_frame(self, frame: bytes) -> bool:
        """An MP3 decoder is no judge: it accepts half a frame, and fails on a tag at the end."""
        usual_size = self._frame_sizes.setdefault(frame[:3], len(frame))  # These bytes set it.
        return frame[0] == 0xFF and len(frame) < usual_size <= _MAX_BARE_FRAME_BYTES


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


def _forwards(items: Iterator[Timed | Loss], origin_ms: float) -> Iterator[Timed | Loss]:
    """Count from the origin. Keep real jumps ahead; close up restarts and damaged timestamps."""
    (items,) = tee(items, 1)
    shift_ms, end_ms, stray = -origin_ms, 0.0, 0
    for item in items:
        if isinstance(item, Loss):
            yield item
            continue
        jump_ms = item.start_ms + shift_ms - end_ms
        if not stray and abs(jump_ms) > JUMP_MS:
            stray = _stray_frames(item, tee(items)[1], jump_ms)
        if not stray and (jump_ms < -JUMP_MS or (end_ms == 0 and jump_ms <= JUMP_MS)):
            shift_ms -= jump_ms
        start_ms = end_ms if stray else item.start_ms + shift_ms
        stray = max(0, stray - 1)
        end_ms = start_ms + _duration_ms(item.frame)
        yield Timed(start_ms, item.frame)


def _stray_frames(first: Timed, ahead: Iterator[Timed | Loss], jump_ms: float) -> int:
    """How many frames pass before the timestamps jump back by as much; 0 if they do not."""
    frames = (item for item in islice(ahead, _LOOK_AHEAD_FRAMES) if isinstance(item, Timed))
    previous = first
    for count, item in enumerate(frames, 1):
        step_ms = item.start_ms - previous.start_ms - _duration_ms(previous.frame)
        if abs(step_ms) > JUMP_MS:
            return count if abs(step_ms + jump_ms) <= JUMP_MS else 0
        previous = item
    return 0


def _silence(duration_ms: float) -> Iterator[Timed]:
    for start_ms in range(0, int(duration_ms) if duration_ms > JUMP_MS else 0, 1000):
        count = min(1000, int(duration_ms) - start_ms) * SAMPLES_PER_MS
        frame = av.AudioFrame.from_ndarray(np.zeros((1, count), np.float32), "flt", "mono")
        frame.sample_rate = RATE
        yield Timed(start_ms, frame)


def _duration_ms(frame: av.AudioFrame) -> float:
    return frame.samples * 1000 / frame.sample_rate
