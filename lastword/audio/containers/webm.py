"""WebM and Matroska: blocks, each timed from the start of its cluster."""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from lastword.audio.codec import ANY_OPUS, Codec, opus
from lastword.audio.containers import ebml
from lastword.audio.containers.parts import Stretches, parts
from lastword.audio.terms import JUMP_MS, Loss, Packet

_CODECS = {
    b"A_OPUS": "opus",
    b"A_VORBIS": "vorbis",
    b"A_AAC": "aac",
    b"A_FLAC": "flac",
    b"A_PCM/INT/LIT": "pcm_s16le",
    b"A_PCM/FLOAT/IEEE": "pcm_f32le",
}
_SKIPPED = (ebml.HEADER, ebml.SEEK_HEAD, ebml.INFO, ebml.TRACKS, ebml.CUES, ebml.TAGS)
_SKIPPED_IN_CLUSTER = (ebml.VOID, ebml.CRC, ebml.POSITION, ebml.PREV_SIZE)

_SIZE = rb"(?:[\x80-\xff]|[\x40-\x7f].|[\x20-\x3f]..|[\x10-\x1f]...|\x01.{7})"
_CLUSTER = re.compile(rb"\x1f\x43\xb6\x75%b(?:\xbf\x84....)?(?=\xe7)" % _SIZE, re.DOTALL)
# A track number, a timestamp, and flags that ask for no lacing, which no recorder uses.
_BLOCK = re.compile(
    rb"(?:\xa3|\xa0%b\xa1)(%b)(?=[\x81-\x88]..[\x00\x01\x08\x80])" % (_SIZE, _SIZE), re.DOTALL
)

# A cluster's timestamp in milliseconds, a block timed from its cluster's start, or a break.
_Event = float | Packet | Loss


@dataclass(frozen=True)
class WebmTrack:
    codec: Codec
    number: int = 1
    tick_ms: float = 1
    delay_ms: float = 0

    def demux(self, stretches: Stretches) -> Iterator[Packet | Loss]:
        return _timed(event for stretch in stretches for event in self._events(stretch))

    def _events(self, stretch: Iterable[bytes]) -> Iterator[_Event]:
        # Clusters are found by their id, not by sizes, so damage cannot reach past its cluster.
        yield Loss()
        for part in parts(stretch, _CLUSTER):
            yield from self._cluster(part)

    def _cluster(self, data: bytes) -> Iterator[_Event]:
        at = 0
        if (cluster := _CLUSTER.match(data)) and (stamp := ebml.element_at(data, cluster.end())):
            if stamp.end > min(len(data), stamp.start + 8):
                yield Loss()
            else:
                yield int.from_bytes(data[stamp.start : stamp.end]) * self.tick_ms - self.delay_ms
                at = stamp.end
        end = _end_of_element(data, at)
        while at < len(data):
            next_end = None if end is None else _end_of_element(data, end)
            if end is not None and (next_end is not None or end == len(data)):
                yield from self._block(data, at)
                at, end = end, next_end
                continue
            resume = _next_block(data, at + 1)
            if end is not None and end <= resume:  # The damage starts after this element.
                yield from self._block(data, at)
                at = end
            cut_off = resume == len(data) and _BLOCK.match(data, at)
            yield Loss(0 if cut_off else resume - at)
            at, end = resume, _end_of_element(data, resume)

    def _block(self, data: bytes, at: int) -> Iterator[Packet]:
        if block := _BLOCK.match(data, at):
            start = block.end()
            track, ticks = struct.unpack_from(">Bh", data, start)
            payload = data[start + 4 : start + ebml.size(block[1])]
            if track & 0x7F == self.number and payload:
                yield Packet(ticks * self.tick_ms, self.codec.duration_ms(payload), payload)


STAND_INS = (WebmTrack(ANY_OPUS, number=1), WebmTrack(ANY_OPUS, number=2))


def read_header(opening: bytes) -> WebmTrack:
    sections = dict(ebml.children(opening))
    info = dict(ebml.children(sections.get(ebml.INFO, b"")))
    tick_ns = int.from_bytes(info.get(ebml.TIMESTAMP_SCALE, b"")[:8]) or 1_000_000
    for _, content in ebml.children(sections.get(ebml.TRACKS, b"")):
        entry = dict(ebml.children(content))
        if (name := _CODECS.get(entry.get(ebml.CODEC_ID, b""))) and ebml.TRACK_NUMBER in entry:
            delay_ns = int.from_bytes(entry.get(ebml.CODEC_DELAY, b"")[:8])
            number = int.from_bytes(entry[ebml.TRACK_NUMBER])
            return WebmTrack(_codec(name, entry), number, tick_ns / 1e6, delay_ns / 1e6)
    raise ValueError("no audio track")


def _codec(name: str, entry: dict[int, bytes]) -> Codec:
    private = entry.get(ebml.CODEC_PRIVATE, b"")
    if name == "opus":
        return opus(private)
    audio = dict(ebml.children(entry.get(ebml.AUDIO, b"")))
    frequency = audio.get(ebml.SAMPLING_FREQUENCY, b"")
    (rate,) = struct.unpack(">f" if len(frequency) == 4 else ">d", frequency)
    return Codec(name, int(rate), int.from_bytes(audio.get(ebml.CHANNELS, b"\1")), private)


def _end_of_element(data: bytes, at: int) -> int | None:
    """Where to read on, if a whole element that belongs in a recording starts here."""
    if (block := _BLOCK.match(data, at)) and data[at] == ebml.SIMPLE_BLOCK:  # Nearly all are.
        end = block.end() + ebml.size(block[1])
        return end if end <= len(data) else None
    element = ebml.element_at(data, at)
    if element is None:
        return None
    if element.id == ebml.SEGMENT:
        return element.start
    if element.id == ebml.BLOCK_GROUP:
        belongs = bool(block)
    elif element.id in _SKIPPED_IN_CLUSTER:  # One byte of garbage can pass for these ids.
        belongs = element.end - at < 16 or not any(data[element.start : element.start + 8])
    else:
        belongs = element.id in _SKIPPED
    return element.end if belongs and element.end <= len(data) else None


def _next_block(data: bytes, at: int) -> int:
    """The first block from here whose size leads to another block, or to the cluster's end."""
    for match in _BLOCK.finditer(data, at):
        end = _end_of_element(data, match.start())
        if end is not None and (end >= len(data) - 1 or _BLOCK.match(data, end)):
            return match.start()
    return len(data)


def _timed(events: Iterator[_Event]) -> Iterator[Packet | Loss]:
    """Time blocks in the run, also those that a break has parted from their cluster's start."""
    cluster_ms: float | None = None
    heard_ms = 0.0
    broken = True
    blocks: list[Packet] = []
    for event in chain(events, [None]):
        if isinstance(event, Packet):
            blocks.append(event)
            continue
        is_cluster = isinstance(event, float | int)
        if blocks and broken:
            next_ms = event if isinstance(event, float | int) else None
            cluster_ms = _lost_cluster_ms(blocks, cluster_ms, heard_ms, next_ms)
        if cluster_ms is not None:
            for block in blocks:
                yield Packet(cluster_ms + block.start_ms, block.duration_ms, block.data)
                heard_ms = cluster_ms + block.end_ms
        elif blocks:
            yield Loss(sum(len(block.data) for block in blocks))
        blocks, broken = [], not is_cluster
        if isinstance(event, Loss):
            yield event
        elif event is not None:
            cluster_ms = event


def _lost_cluster_ms(
    blocks: list[Packet], last_ms: float | None, heard_ms: float, next_ms: float | None
) -> float | None:
    """The start of the cluster that holds these blocks: the last one seen, or one that was lost."""
    if next_ms is not None:
        lost_ms = next_ms - blocks[-1].end_ms
        return last_ms if last_ms is not None and abs(lost_ms - last_ms) < JUMP_MS else lost_ms
    if last_ms is None or last_ms + blocks[0].start_ms > heard_ms - JUMP_MS:
        return last_ms
    return heard_ms  # The earliest it can be. Words a little early are better than none.
