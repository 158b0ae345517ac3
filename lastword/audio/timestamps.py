"""Tell a damaged timestamp from a real jump: after a real jump, time does not come back."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lastword.audio.terms import JUMP_MS, Loss, Packet

# What is left of a jump too long to believe, so that the transcript still shows a gap.
_CLOSED_JUMP_MS = 1000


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

    def move_to(self, start_ms: float) -> None:
        shift_ms = start_ms - self.start_ms
        self.packets = [p._replace(start_ms=p.start_ms + shift_ms) for p in self.packets]


def mended(items: Iterable[Packet | Loss]) -> list[Series]:
    """The packets in series, with each series that its neighbours contradict put back in line."""
    series = _in_series(items)
    for before, this, after in zip(series, series[1:], series[2:], strict=False):
        spare_ms = after.start_ms - before.end_ms - this.duration_ms
        in_order = _in_order(before, this) and _in_order(this, after)
        outweighed = spare_ms > 0 and this.duration_ms <= after.duration_ms
        if not in_order and (abs(spare_ms) <= JUMP_MS or outweighed):
            this.move_to(before.end_ms)
    if len(series) > 1:
        if _is_stray(series[0], series[1], _in_order(*series[:2]), series[1].after_loss):
            series[0].move_to(series[1].start_ms - series[0].duration_ms)
        if _is_stray(series[-1], series[-2], _in_order(*series[-2:]), series[-1].after_loss):
            series[-1].move_to(series[-2].end_ms)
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
            # Audio from before the jump's shift would otherwise be pulled out of sight.
            shift_ms = min(shift_ms, max(0, this.start_ms - heard_ms))
            this.move_to(this.start_ms - shift_ms)
        heard_ms = max(heard_ms, this.end_ms)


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


def _in_order(first: Series, second: Series) -> bool:
    return first.end_ms <= second.start_ms + JUMP_MS


def _is_stray(outer: Series, inner: Series, in_order: bool, loss_between: bool) -> bool:
    """Whether the first or the last series, which has one neighbour only, is out of place."""
    if not in_order:
        return outer.duration_ms <= inner.duration_ms
    return not loss_between and len(outer.packets) == 1 < len(inner.packets)
