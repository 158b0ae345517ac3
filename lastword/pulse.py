"""What a consumer tells its process's watchdog: which partitions it reads, and that it is busy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from lastword.schemas.topics import Group


class Assigned(Protocol):
    @property
    def topic(self) -> str: ...
    @property
    def partition(self) -> int: ...


@dataclass(eq=False)
class Pulse:
    group: Group
    partitions: frozenset[tuple[str, int]] = field(default_factory=frozenset)
    beats: int = 0

    def reads(self, partitions: Iterable[Assigned]) -> None:
        self.partitions = frozenset((each.topic, each.partition) for each in partitions)

    def beat(self) -> None:
        """There is a good reason why its offsets may stand still: a job, or an outage."""
        self.beats += 1

    @contextmanager
    def watched(self) -> Iterator[None]:
        WATCHED.add(self)
        try:
            yield
        finally:
            WATCHED.remove(self)


WATCHED: set[Pulse] = set()
