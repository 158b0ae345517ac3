"""Ogg (RFC 3533): checksummed pages, each stamped with the time at which its packets end."""

import math
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from lastword.audio.codec import ANY_OPUS, Codec, opus
from lastword.audio.containers.parts import Stretches, parts
from lastword.audio.terms import Loss, Packet

_PAGE = struct.Struct("<5sBqIIIB")
_MAGIC = b"OggS\0"
_CONTINUED, _LAST = 1, 4
_MIRROR = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class _Page(NamedTuple):
    serial: int
    number: int
    flags: int
    granule: int | None  # None if the page is cut off.
    packets: list[bytes]
    unfinished: bytes


@dataclass(frozen=True)
class OggTrack:
    codec: Codec
    pre_skip: int = 0
    serial: int | None = None

    def demux(self, stretches: Stretches) -> Iterator[Packet | Loss]:
        granule: int | None = None
        for page in _joined(stretches, self.serial):
            if isinstance(page, Loss):
                granule = None
                yield page
            elif page.packets:
                if page.granule != 0:  # Headers are stamped 0.
                    yield from self._packets(page, granule)
                granule = page.granule

    def _packets(self, page: _Page, previous_granule: int | None) -> Iterator[Packet]:
        durations_ms = [self.codec.duration_ms(packet) for packet in page.packets]
        ends_early = page.granule is None or page.flags & _LAST
        if previous_granule is not None and (ends_early or not all(durations_ms)):
            start_ms = self._ms(previous_granule)
        elif page.granule is not None and all(durations_ms):
            start_ms = self._ms(page.granule) - sum(durations_ms)
            if ends_early:  # The last stamp leaves out the padding, which is under one packet.
                packets = math.ceil((start_ms - self._ms(0)) / durations_ms[-1] - 1e-6)
                start_ms = self._ms(0) + packets * durations_ms[-1]
        else:
            return
        if not all(durations_ms) and page.granule is not None:  # Vorbis: share the page out.
            share_ms = max(0, self._ms(page.granule) - start_ms) / len(durations_ms)
            durations_ms = [share_ms] * len(durations_ms)
        for packet, duration_ms in zip(page.packets, durations_ms, strict=True):
            yield Packet(start_ms, duration_ms, packet)
            start_ms += duration_ms

    def _ms(self, granule: int) -> float:
        return (granule - self.pre_skip) * 1000 / self.codec.rate


# libopus, which every browser uses, looks 312 samples ahead.
STAND_INS = (OggTrack(ANY_OPUS, pre_skip=312),)


def read_header(opening: bytes) -> OggTrack:
    headers: dict[int, list[bytes]] = {}
    for page in _joined([[opening]], None):
        if isinstance(page, _Page) and page.granule is not None:
            headers.setdefault(page.serial, []).extend(page.packets)
    for serial, packets in headers.items():
        if packets and packets[0].startswith(b"OpusHead"):
            (pre_skip,) = struct.unpack_from("<10xH", packets[0])
            return OggTrack(opus(packets[0]), pre_skip, serial)
        if len(packets) >= 3 and packets[0].startswith(b"\x01vorbis"):
            channels, rate = struct.unpack_from("<11xBI", packets[0])
            extradata = b"".join(len(header).to_bytes(2) + header for header in packets[:3])
            return OggTrack(Codec("vorbis", rate, channels, extradata), 0, serial)
    raise ValueError("no audio track")


def ends_mid_page(data: bytes) -> bool:
    pages = list(_pages([data[max(0, data.rfind(_MAGIC)) :]]))
    return any(isinstance(page, _Page) and page.granule is None for page in pages)


def _joined(stretches: Stretches, serial: int | None) -> Iterator[_Page | Loss]:
    """One stream's pages, with each packet whole on the page where it ends."""
    number, begun = -1, b""
    for page in (page for stretch in stretches for page in _pages(stretch)):
        if isinstance(page, Loss):
            yield page
        elif serial in (None, page.serial):
            if page.number != number + 1:
                begun = b""
                yield Loss()
            packets, unfinished = page.packets, page.unfinished
            if page.flags & _CONTINUED and packets:
                packets = [begun + packets[0], *packets[1:]] if begun else packets[1:]
            elif page.flags & _CONTINUED:
                unfinished = begun and begun + unfinished
            number, begun = page.number, unfinished
            yield page._replace(packets=packets)


def _pages(stretch: Iterable[bytes]) -> Iterator[_Page | Loss]:
    # A page is taken to stop at the next magic. Five bytes of audio match it once in 10**12.
    for part, following in pairwise(chain(parts(stretch, re.compile(_MAGIC)), [b""])):
        end = 0
        if found := _page(part, is_last=not following):
            page, end = found
            yield page
        if end < len(part):
            yield Loss(len(part) - end)


def _page(data: bytes, *, is_last: bool) -> tuple[_Page, int] | None:
    if not data.startswith(_MAGIC) or len(data) < _PAGE.size:
        return None
    _, flags, granule, serial, number, checksum, count = _PAGE.unpack_from(data)
    start = _PAGE.size + count
    sizes = data[_PAGE.size : start]
    end = start + sum(sizes)
    cut_off = end > len(data) and is_last
    if not cut_off and (end > len(data) or checksum != _checksum(data[:end])):
        return None
    packets, stop = [], start
    for size in sizes:
        stop += size
        if size < 255 and stop <= len(data):
            packets.append(data[start:stop])
            start = stop
    return _Page(serial, number, flags, None if cut_off else granule, packets, data[start:end]), end


def _checksum(page: bytes) -> int:
    """Ogg's CRC is zlib's with every bit order reversed, and no inversion at either end."""
    blanked = page[:22] + bytes(4) + page[26:]
    mirrored = zlib.crc32(blanked.translate(_MIRROR), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRROR))
