"""Tell a damaged timestamp from a real jump: after a real jump, time does not come back."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

from lastword.audio.terms import JITTER_MS, JUMP_MS, MAX_SILENCE_MS, Loss, Packet

# What is left of a jump too long to believe, so that the transcript still shows a gap.
_CLOSED_JUMP_MS = 1000
_SEARCHED_SERIES = 32
_CONTEXT_PACKETS = 3000  # A minute or more: twice what one cluster's damaged timestamp can move.
_CUT_OFF_BYTES = 32  # Too few to tell the start of a packet from garbage.
_USUAL_BYTES_PER_MS = 4  # Speech at 32 kbit/s.


@dataclass
class Series:
    """Packets that follow one another, with no break and no jump."""

    after_loss: bool
    packets: list[Packet] = field(default_factory=list)

    @property
    def start_ms(self) -> float:
        return self.packets[0].start_ms

    @property
    def end_ms(self) -> float:
        return self.packets[-1].end_ms

    @property
    def duration_ms(self) -> float:
        return self.end_ms - self.start_ms

    def shift(self, shift_ms: float) -> None:
        self.packets = [p._replace(start_ms=p.start_ms + shift_ms) for p in self.packets]


def mended(items: Iterable[Packet | Loss]) -> list[Series]:
    """The packets in series, with those that their neighbours contradict put back in line."""
    return _in_line(in_series(_without_misfits(items)))


def mended_lazily(items: Iterable[Packet | Loss]) -> Iterator[Packet | Loss]:
    """The same for a run of any length: each batch is judged by the one before and the next."""
    fitting = _without_misfits(items)
    batches = iter(lambda: list(islice(fitting, _CONTEXT_PACKETS)), [])
    before: list[Packet | Loss] = []
    for batch, after in pairwise(chain(batches, [[]])):
        series = _in_line(in_series(before + batch + after))
        passed = sum(isinstance(item, Packet) for item in before)
        packets = islice((packet for this in series for packet in this.packets), passed, None)
        yield from (next(packets) if isinstance(item, Packet) else item for item in batch)
        before = batch


def lost_end_ms(items: Sequence[Packet | Loss], series: list[Series]) -> float:
    """How long the unreadable bytes after the last packet should have lasted."""
    unreadable_bytes = 0
    for item in reversed(items):
        if isinstance(item, Packet):
            break
        unreadable_bytes += item.unreadable_bytes
    if unreadable_bytes <= _CUT_OFF_BYTES:
        return 0
    read_ms = sum(this.duration_ms for this in series)
    read_bytes = sum(len(packet.data) for this in series for packet in this.packets)
    bytes_per_ms = read_bytes / read_ms if read_bytes and read_ms > 0 else _USUAL_BYTES_PER_MS
    return min(unreadable_bytes / bytes_per_ms, MAX_SILENCE_MS)


def _in_line(series: list[Series]) -> list[Series]:
    for at in range(1, len(series)):
        if _gap_ms(series, at) < -JUMP_MS:
            _undo_step_back(series, at)
    # At either end nothing can contradict a jump, but one packet is too little to prove it.
    if len(series) > 1 and _is_lone(series[0], series[1]) and not series[1].after_loss:
        series[0].shift(_gap_ms(series, 1))
    if len(series) > 1 and _is_lone(series[-1], series[-2]) and not series[-1].after_loss:
        series[-1].shift(-_gap_ms(series, len(series) - 1))
    return series


def with_jumps_closed(
    series: Iterable[Series], start_ms: float, max_silence_ms: float
) -> Iterator[Series]:
    """Pull audio in, so that the silence between start_ms and its end stays within a bound."""
    heard_ms, shift_ms = start_ms, 0.0
    for this in series:
        silence_ms = max(0, this.start_ms - shift_ms - heard_ms)
        if silence_ms > max_silence_ms:
            kept_ms = min(_CLOSED_JUMP_MS, max_silence_ms)
            shift_ms += silence_ms - kept_ms
            silence_ms = kept_ms
        max_silence_ms -= silence_ms
        if shift_ms:
            # Should time come back after all, later audio must not be pulled out of sight.
            shift_ms = min(shift_ms, max(0, this.start_ms - heard_ms))
            this.shift(-shift_ms)
        heard_ms = max(heard_ms, this.end_ms)
        yield this


def _without_misfits(items: Iterable[Packet | Loss]) -> Iterator[Packet | Loss]:
    """Drop a packet that claims an odd length in a place of the usual length: it is damaged."""
    usual_ms = None
    for item, after in pairwise(chain(items, [Loss()])):
        if isinstance(item, Packet) and isinstance(after, Packet):
            room_ms = after.start_ms - item.start_ms
            if abs(room_ms - item.duration_ms) <= JITTER_MS:
                usual_ms = item.duration_ms
            elif usual_ms and abs(room_ms - usual_ms) <= JITTER_MS:
                item = Loss(len(item.data))
        yield item


def in_series(items: Iterable[Packet | Loss]) -> list[Series]:
    series: list[Series] = []
    lost = True
    for item in items:
        if isinstance(item, Loss):
            lost = True
            continue
        if lost or abs(item.start_ms - series[-1].end_ms) > JUMP_MS:
            series.append(Series(after_loss=lost))
        series[-1].packets.append(item)
        lost = False
    return series


def _gap_ms(series: list[Series], at: int) -> float:
    """The room before this series. Before the first it reaches to 0; after the last, for ever."""
    if at == len(series):
        return math.inf
    return series[at].start_ms - (series[at - 1].end_ms if at else 0)


def _undo_step_back(series: list[Series], at: int) -> None:
    """Either what came before was stamped late, or what follows early. Find the matching gap."""
    step_ms = -_gap_ms(series, at)
    late = range(at - 1, max(-1, at - _SEARCHED_SERIES), -1)
    early = range(at + 1, min(len(series) + 1, at + _SEARCHED_SERIES))
    repairs = []
    for edges, shift_ms in ((late, -step_ms), (early, step_ms)):
        edge = next((e for e in edges if _gap_ms(series, e) >= step_ms - JUMP_MS), None)
        if edge is not None:
            moved = series[min(edge, at) : max(edge, at)]
            loose_fit = _gap_ms(series, edge) > step_ms + 2 * JUMP_MS
            repairs.append((loose_fit, sum(this.duration_ms for this in moved), shift_ms, moved))
    if repairs:
        *_, shift_ms, moved = min(repairs)
        for this in moved:
            this.shift(shift_ms)


def _is_lone(outer: Series, inner: Series) -> bool:
    return len(outer.packets) == 1 < len(inner.packets)
