"""Readers for the three containers that MediaRecorder writes.

FFmpeg's demuxers expect a file from its first byte. After a break they drop whole clusters in
silence, or restart the clock at zero. These readers start at any byte, and say what they lost.
They raise only while reading a header, with ValueError or struct.error.
"""

from collections.abc import Iterator
from typing import Protocol

from lastword.audio.codec import Codec
from lastword.audio.containers.parts import Stretches
from lastword.audio.terms import Loss, Packet


class Track(Protocol):
    """What a header says about its audio track."""

    @property
    def codec(self) -> Codec: ...

    def demux(self, stretches: Stretches) -> Iterator[Packet | Loss]:
        """The track's packets in stretches of consecutive chunks, with some missing in between."""
