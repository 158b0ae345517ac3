"""Time for an uploaded file's frames, whose timestamps may be absent, damaged or restarted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, tee

import av
import numpy as np

from lastword.audio.terms import JUMP_MS, RATE, SAMPLES_PER_MS, Loss
from lastword.audio.timeline import Timed

_MAX_BARE_FRAME_BYTES = 4096
_LOOK_AHEAD_FRAMES = 500


class ByteClock:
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
        self._heard_ms += sum(map(duration_ms, frames))
        return lost_ms

    def is_short_mp3_frame(self, frame: bytes) -> bool:
        """An MP3 decoder is no judge: it accepts half a frame, and fails on a tag at the end."""
        usual_size = self._frame_sizes.setdefault(frame[:3], len(frame))  # These bytes set it.
        return frame[0] == 0xFF and len(frame) < usual_size <= _MAX_BARE_FRAME_BYTES


def forwards(items: Iterator[Timed | Loss], origin_ms: float) -> Iterator[Timed | Loss]:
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
        end_ms = start_ms + duration_ms(item.frame)
        yield Timed(start_ms, item.frame)


def _stray_frames(first: Timed, ahead: Iterator[Timed | Loss], jump_ms: float) -> int:
    """How many frames pass before the timestamps jump back by as much; 0 if they do not."""
    frames = (item for item in islice(ahead, _LOOK_AHEAD_FRAMES) if isinstance(item, Timed))
    previous = first
    for count, item in enumerate(frames, 1):
        step_ms = item.start_ms - previous.start_ms - duration_ms(previous.frame)
        if abs(step_ms) > JUMP_MS:
            return count if abs(step_ms + jump_ms) <= JUMP_MS else 0
        previous = item
    return 0


def silence(length_ms: float) -> Iterator[Timed]:
    for start_ms in range(0, int(length_ms) if length_ms > JUMP_MS else 0, 1000):
        count = min(1000, int(length_ms) - start_ms) * SAMPLES_PER_MS
        frame = av.AudioFrame.from_ndarray(np.zeros((1, count), np.float32), "flt", "mono")
        frame.sample_rate = RATE
        yield Timed(start_ms, frame)


def duration_ms(frame: av.AudioFrame) -> float:
    return frame.samples * 1000 / frame.sample_rate
