"""What a file's own framing shows and FFmpeg does not: that it is cut short, or a chain."""

import io
import re
import struct
from itertools import pairwise
from typing import BinaryIO

from lastword.audio.containers import ebml, ogg

_TAIL_BYTES = 1 << 20
# A program that writes WAV to a pipe cannot know the size, and puts about 2 or 4 GiB.
_UNKNOWN_RIFF_SIZES = (range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 1 << 32))
_TRANSPORT_PACKET_BYTES = (188, 192, 204)
_OGG_PAGE = re.compile(rb"OggS\0(?P<flags>[\0-\7]).{8}(?P<serial>.{4})", re.DOTALL)
_OGG_FIRST_PAGE = b"\2"


def is_cut_short(file: BinaryIO, container_format: str) -> bool:
    size = file.seek(0, io.SEEK_END)
    match container_format.partition(",")[0]:
        case "wav" | "avi":
            magic, declared = struct.unpack("<4sI", read_at(file, 0, 8))
            known = magic == b"RIFF" and not any(declared in r for r in _UNKNOWN_RIFF_SIZES)
            return known and declared > size  # Some writers count the 8 bytes of this header.
        case "ogg":
            return ogg.ends_mid_page(_tail(file, size))
        case "matroska":
            return _segment_end(file) > size or _ends_mid_element(_tail(file, size))
        case "mov":
            return _boxes_break_off(file, size)
        case "mpegts":
            return all(size % packet_bytes for packet_bytes in _TRANSPORT_PACKET_BYTES)
    return False


def ogg_links(file: BinaryIO) -> list[range]:
    """The bytes of each file in a chain of Ogg files. Empty for anything else.

    FFmpeg stops where a chain changes its codec, rate or channels, so each link is opened alone.
    """
    size, head = file.seek(0, io.SEEK_END), read_at(file, 0, 4096)
    if not _OGG_PAGE.match(head):
        return []
    serials = {
        page["serial"] for page in _OGG_PAGE.finditer(head) if page["flags"] == _OGG_FIRST_PAGE
    }
    if all(page["serial"] in serials for page in _OGG_PAGE.finditer(_tail(file, size))):
        return []
    starts, opening = [0], True
    for at in range(0, size, _TAIL_BYTES):
        # With enough of the next block to finish a match that starts in this one.
        for page in _OGG_PAGE.finditer(read_at(file, at, _TAIL_BYTES + 17)):
            first = page["flags"] == _OGG_FIRST_PAGE
            if first and not opening:  # A link's streams all open before any goes on.
                starts.append(at + page.start())
            opening = first
    return [range(*link) for link in pairwise([*starts, size])] if len(starts) > 1 else []


def read_at(file: BinaryIO, at: int, count: int) -> bytes:
    file.seek(at)
    return file.read(count)


def _tail(file: BinaryIO, size: int) -> bytes:
    return read_at(file, max(0, size - _TAIL_BYTES), _TAIL_BYTES)


def _segment_end(file: BinaryIO) -> int:
    """Where a Matroska file says that it ends, or 0."""
    head = read_at(file, 0, 256)
    header = ebml.element_at(head, 0)
    segment = header and ebml.element_at(head, header.end)
    if not segment or (segment.end - segment.start) in ebml.UNKNOWN_SIZES:
        return 0
    return segment.end


def _ends_mid_element(tail: bytes) -> bool:
    at = tail.rfind(ebml.CLUSTER.to_bytes(4))
    cluster = ebml.element_at(tail, at) if at >= 0 else None
    if not cluster or (cluster.end - cluster.start) not in ebml.UNKNOWN_SIZES:
        return bool(
            cluster and tail[cluster.start :][:1] in b"\xe7\xbf" and cluster.end > len(tail)
        )
    at = cluster.start
    while element := ebml.element_at(tail, at):
        at = element.end
    return at != len(tail)


def _boxes_break_off(file: BinaryIO, size: int) -> bool:
    """Whether an MP4's media runs past its end, or fragments lie beyond damage."""
    at, fragmented = 0, False
    while at + 8 <= size:
        box_size, kind, large_size = struct.unpack(">I4sQ", read_at(file, at, 16).ljust(16, b"\0"))
        if not kind.isalnum():  # Phones add trailers of their own to ordinary files.
            return fragmented
        fragmented |= kind == b"moof"
        box_size = large_size if box_size == 1 else box_size
        if box_size < 8:
            return False
        at += box_size
        if at > size:
            return kind in (b"mdat", b"moof")
    return False
