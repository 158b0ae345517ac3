"""Tell a damaged timestamp from a real jump: after a real jump, time does not come back."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from lastword.audio.terms import JITTER_MS, JUMP_MS, Loss, Packet

# What is left of a jump too long to believe, so that the transcript still shows a gap.
_CLOSED_JUMP_MS = 1000
_SEARCHED_SERIES = 32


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
    series = _in_series(_without_misfits(items))
    for at in range(1, len(series)):
        if _gap_ms(series, at) < -JUMP_MS:
            _undo_step_back(series, at)
    # At either end nothing can contradict a jump, but one packet is too little to prove it.
    if len(series) > 1 and _is_lone(series[0], series[1]) and not series[1].after_loss:
        series[0].shift(_gap_ms(series, 1))
    if len(series) > 1 and _is_lone(series[-1], series[-2]) and not series[-1].after_loss:
        series[-1].shift(-_gap_ms(series, len(series) - 1))
    return series


def close_jumps(series: list[Series], start_ms: float, max_silence_ms: float) -> None:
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


def _without_misfits(items: Iterable[Packet | Loss]) -> Iterator[Packet | Loss]:
    """Drop a packet that claims an odd length in a place of the usual length: it is damaged."""
    usual_ms = None
    for item, after in pairwise([*items, Loss()]):
        if isinstance(item, Packet) and isinstance(after, Packet):
            room_ms = after.start_ms - item.start_ms
            if abs(room_ms - item.duration_ms) <= JITTER_MS:
                usual_ms = item.duration_ms
            elif usual_ms and abs(room_ms - usual_ms) <= JITTER_MS:
                item = Loss(len(item.data))
        yield item


def _in_series(items: Iterable[Packet | Loss]) -> list[Series]:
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
