"""Fragmented MP4 (ISO 14496-12): a table of times and sizes, then the packets, over and over."""

import io
import re
import statistics
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import av

from lastword.audio.codec import ANY_OPUS, Codec
from lastword.audio.containers.parts import Stretches, parts
from lastword.audio.ffmpeg import open_sealed
from lastword.audio.terms import JUMP_MS, Loss, Packet

_FRAGMENT = re.compile(rb"moof\0\0\0\x10mfhd")
_MAX_TRACKS = 16
_MAX_FREEZE_MS = 60_000  # After a longer one, the next fragment sets the time right.
_TOP_LEVEL = (b"ftyp", b"styp", b"moov", b"moof", b"mdat", b"mfra", b"sidx", b"free")

# The optional fields of a box, in their order: the flag that says one is there, and its format.
_TFHD = {"base": (1, "Q"), "entry": (2, "I"), "duration": (8, "I"), "size": (0x10, "I")}
_TRUN = {"offset": (1, "i"), "first_flags": (4, "I")}
_ROW = {"duration": (0x100, "I"), "size": (0x200, "I"), "flags": (0x400, "I"), "lag": (0x800, "i")}


class _Row(NamedTuple):
    at: int
    size: int
    duration: int


@dataclass(frozen=True)
class Mp4Track:
    codec: Codec
    id: int = 1
    ticks_per_s: int = 48_000
    default_ticks: int = 0
    default_size: int = 0

    def demux(self, stretches: Stretches) -> Iterator[Packet | Loss]:
        for stretch in stretches:
            yield Loss()
            for part in parts(stretch, _FRAGMENT, lead=4):
                try:
                    yield from self._fragment(part)
                except (KeyError, struct.error):
                    yield Loss(len(part))

    def _fragment(self, data: bytes) -> Iterator[Packet | Loss]:
        if _FRAGMENT.match(data, 4):
            (size,) = struct.unpack_from(">I", data)
            for kind, traf in islice(_boxes(data[8:size]), _MAX_TRACKS):
                if kind == b"traf":
                    yield from self._packets(traf, data)
        read = 0
        for kind, content in _boxes(data):
            if kind not in _TOP_LEVEL:
                break
            read += 8 + len(content)
        if read < len(data):
            yield Loss(len(data) - read)

    def _packets(self, traf: bytes, fragment: bytes) -> Iterator[Packet]:
        boxes = dict(_boxes(traf))
        flags, track_id = struct.unpack_from(">II", boxes[b"tfhd"])
        if track_id != self.id:
            return
        defaults = {"duration": self.default_ticks, "size": self.default_size}
        defaults |= _fields(io.BytesIO(boxes[b"tfhd"][8:]), flags, _TFHD)
        tfdt = boxes[b"tfdt"]
        (ticks,) = struct.unpack(">4xQ" if len(tfdt) == 12 else ">4xI", tfdt)
        rows = list(_rows(traf, defaults, len(fragment)))
        for (at, size, _), duration in zip(rows, self._durations(rows), strict=True):
            data = fragment[at : at + size]
            yield Packet(self._ms(ticks), self.codec.duration_ms(data), data)
            ticks += duration

    def _durations(self, rows: list[_Row]) -> list[int]:
        """A frozen tab makes one packet last long. Several, or a very long one, mean damage."""
        durations = [row.duration for row in rows]
        usual = statistics.median_low(durations or [0])
        long_ms = [self._ms(ticks) for ticks in durations if self._ms(ticks - usual) > JUMP_MS]
        believed = len(long_ms) <= 1 and sum(long_ms) <= _MAX_FREEZE_MS
        return durations if believed else [usual] * len(rows)

    def _ms(self, ticks: int) -> float:
        ms = ticks * 1000 / self.ticks_per_s
        # Chromium's stamps are a sample off now and then. Opus packets last multiples of 2.5 ms.
        return round(ms * 2) / 2 if self.codec.name == "opus" else ms


# AAC packets do not tell their rate. Phones and laptops record at 48 kHz.
STAND_INS = tuple(
    Mp4Track(codec, track_id, default_ticks=1024)
    for track_id in (1, 2)
    for codec in (
        Codec("aac", 48_000, 1, b"\x11\x88"),
        Codec("aac", 48_000, 2, b"\x11\x90"),
        ANY_OPUS,
    )
)


def read_header(opening: bytes) -> Mp4Track:
    moov = dict(_boxes(opening)).get(b"moov", b"")
    end = opening.find(moov) + len(moov)
    if not moov or struct.unpack_from(">I", opening, end - len(moov) - 8)[0] != len(moov) + 8:
        raise ValueError("the header is incomplete")
    with open_sealed(io.BytesIO(opening[:end]), "mp4") as container:
        for stream in container.streams.audio:
            for kind, trex in _boxes(dict(_boxes(moov)).get(b"mvex", b"")):
                if kind == b"trex" and trex[4:8] == stream.id.to_bytes(4) and stream.time_base:
                    ticks, size = struct.unpack_from(">12xII", trex)
                    return Mp4Track(_codec(stream), stream.id, stream.time_base.den, ticks, size)
    raise ValueError("no fragmented audio track")


def _codec(stream: av.AudioStream) -> Codec:
    if not (found := stream.codec_context):
        raise ValueError("unknown codec")
    return Codec(found.name, found.sample_rate, found.channels, found.extradata or b"")


def _rows(traf: bytes, defaults: dict[str, int], fragment_size: int) -> Iterator[_Row]:
    """Where each packet is in the fragment, up to the first that is cut off."""
    at = 0
    for trun in (io.BytesIO(content) for kind, content in _boxes(traf) if kind == b"trun"):
        flags, count = struct.unpack(">II", trun.read(8))
        at = max(at, _fields(trun, flags, _TRUN).get("offset", at))
        for _ in range(count):
            row = defaults | _fields(trun, flags, _ROW)
            if not 0 < at < at + row["size"] <= fragment_size:
                return
            yield _Row(at, row["size"], row["duration"])
            at += row["size"]


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each box's type and as much of its content as is there."""
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if size == 1:  # The real size follows, in 64 bits.
            size = int.from_bytes(data[at + 8 : at + 16])
        if size < 8:
            return
        yield kind, data[at + 8 : at + size]
        at += size


def _fields(box: io.BytesIO, flags: int, layout: dict[str, tuple[int, str]]) -> dict[str, int]:
    return {
        name: struct.unpack(">" + code, box.read(struct.calcsize(code)))[0]
        for name, (flag, code) in layout.items()
        if flags & flag
    }
