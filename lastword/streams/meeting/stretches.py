"""Which chunks of a run have arrived, kept as ranges so that a 12 h run is still one entry."""

from collections.abc import Iterator
from math import inf

from lastword.schemas.message import record


@record
class Stretch:
    """Consecutive chunks, and the audio they are known to hold (None until one is placed)."""

    first_seq: int
    last_seq: int
    start_ms: int | None
    end_ms: int | None

    def touches(self, other: "Stretch") -> bool:
        return self.first_seq <= other.last_seq + 1 and other.first_seq <= self.last_seq + 1


def merged(stretches: list[Stretch], new: Stretch) -> list[Stretch]:
    parts = [new, *(stretch for stretch in stretches if stretch.touches(new))]
    joined = Stretch(
        first_seq=min(part.first_seq for part in parts),
        last_seq=max(part.last_seq for part in parts),
        start_ms=min((part.start_ms for part in parts if part.start_ms is not None), default=None),
        end_ms=max((part.end_ms for part in parts if part.end_ms is not None), default=None),
    )
    others = (stretch for stretch in stretches if not stretch.touches(new))
    return sorted([joined, *others], key=lambda stretch: stretch.first_seq)


def holes(stretches: list[Stretch]) -> Iterator[tuple[float, float]]:
    """Where in the run the chunks that are missing before the latest one may lie."""
    known_until_ms, in_hole = 0, False
    for stretch in stretches:
        in_hole = in_hole or stretch.first_seq > 0
        if stretch.start_ms is None or stretch.end_ms is None:
            continue
        if in_hole:
            yield min(known_until_ms, stretch.start_ms), max(known_until_ms, stretch.start_ms)
        known_until_ms, in_hole = stretch.end_ms, False
    if in_hole:
        yield known_until_ms, inf
