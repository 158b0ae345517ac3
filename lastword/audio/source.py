"""One audio track of an uploaded file, decoded from start to end through whatever damage it has."""

from collections.abc import Iterator
from typing import BinaryIO

import av
from av.container import InputContainer

from lastword.audio.ffmpeg import open_sealed
from lastword.audio.terms import JUMP_MS, Loss
from lastword.audio.timeline import Timed


class Source:
    def __init__(self, file: BinaryIO, index: int) -> None:
        self._file = file
        self._index = index
        self.broke_off = False

    def __iter__(self) -> Iterator[Timed | Loss]:
        with open_sealed(self._file) as container:
            shift_ms, end_ms = None, 0.0
            for frame in self._frames(container):
                if isinstance(frame, Loss):
                    yield frame
                    continue
                if frame.pts is None:
                    start_ms = end_ms
                else:
                    stamp_ms = frame.time * 1000
                    if shift_ms is None or stamp_ms + shift_ms < end_ms - JUMP_MS:
                        shift_ms = end_ms - stamp_ms
                    start_ms = stamp_ms + shift_ms
                end_ms = start_ms + frame.samples * 1000 / frame.sample_rate
                yield Timed(start_ms, frame)

    def _frames(self, container: InputContainer) -> Iterator[av.AudioFrame | Loss]:
        try:
            for packet in container.demux(container.streams.audio[self._index]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    yield Loss(packet.size)
        except av.FFmpegError:
            self.broke_off = True
