"""The elements that WebM and Matroska are made of (RFC 8794, RFC 9559)."""

from collections.abc import Iterator
from typing import NamedTuple

HEADER, DOC_TYPE, VOID, CRC = 0x1A45DFA3, 0x4282, 0xEC, 0xBF
SEGMENT, SEEK_HEAD, CUES, TAGS = 0x18538067, 0x114D9B74, 0x1C53BB6B, 0x1254C367
INFO, TIMESTAMP_SCALE = 0x1549A966, 0x2AD7B1
TRACKS, TRACK_ENTRY, TRACK_NUMBER, TRACK_TYPE = 0x1654AE6B, 0xAE, 0xD7, 0x83
CODEC_ID, CODEC_PRIVATE, CODEC_DELAY = 0x86, 0x63A2, 0x56AA
AUDIO, SAMPLING_FREQUENCY, CHANNELS = 0xE1, 0xB5, 0x9F
CLUSTER, TIMESTAMP, POSITION, PREV_SIZE = 0x1F43B675, 0xE7, 0xA7, 0xAB
SIMPLE_BLOCK, BLOCK_GROUP, BLOCK = 0xA3, 0xA0, 0xA1

UNKNOWN_SIZE = b"\x01" + b"\xff" * 7
UNKNOWN_SIZES = (2**7 - 1, 2**56 - 1)  # As read back, in the two widths that muxers write.


class Element(NamedTuple):
    id: int
    start: int
    end: int  # Past the end of the data, if the element is cut off.


def element_at(data: bytes, at: int) -> Element | None:
    """The id and the content's bounds of the element that starts here, if one can."""
    if at >= len(data) or data[at] < 0x10:
        return None
    size_at = at + 9 - data[at].bit_length()
    if size_at >= len(data) or not data[size_at]:
        return None
    start = size_at + 9 - data[size_at].bit_length()
    return Element(int.from_bytes(data[at:size_at]), start, start + size(data[size_at:start]))


def size(coded: bytes) -> int:
    """A size without the leading bits that give its own width."""
    return int.from_bytes(coded) & ((1 << 7 * len(coded)) - 1)


def children(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each whole element's id and content. A segment gives way to its own children."""
    at = 0
    while element := element_at(data, at):
        at = element.start if element.id == SEGMENT else element.end
        if at > len(data):
            return
        yield element.id, data[element.start : at]


def write(element_id: int, *content: bytes | int) -> bytes:
    body = b"".join(part.to_bytes(4) if isinstance(part, int) else part for part in content)
    return element_id.to_bytes(4).lstrip(b"\0") + (1 << 28 | len(body)).to_bytes(4) + body
