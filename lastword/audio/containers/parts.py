"""Re-cut chunks, which end anywhere, at the places where a reader can start."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

Stretches = Iterable[Iterable[bytes]]

_LONGEST_MARK_BYTES = 32
_MAX_PART_BYTES = 64 << 20  # Half a minute of video. Only garbage goes on for longer with no mark.


def parts(stretch: Iterable[bytes], mark: re.Pattern[bytes], lead: int = 0) -> Iterator[bytes]:
    """The stretch's bytes, cut `lead` bytes before each mark. Chunks are read only as needed."""
    held = bytearray()
    for chunk in stretch:
        searched = max(lead + 1, len(held) - _LONGEST_MARK_BYTES)
        held += chunk
        cuts = [0, *(match.start() - lead for match in mark.finditer(held, searched))]
        if len(held) - cuts[-1] > _MAX_PART_BYTES:
            cuts.append(len(held))
        for start, end in pairwise(cuts):
            yield bytes(held[start:end])
        del held[: cuts[-1]]
    if held:
        yield bytes(held)
