import asyncio
from dataclasses import dataclass

import pytest

from lastword.streams.offsets import EventsSkipped, OffsetGuard


@dataclass
class Broker:
    committed_offset: int | None = None
    log_start: int = 0

    async def committed(self, _):
        return self.committed_offset

    async def beginning_offsets(self, partitions):
        return dict.fromkeys(partitions, self.log_start)


def admit(broker, offsets):
    guard = OffsetGuard(broker)
    for offset in offsets:
        asyncio.run(guard.admit("events", 0, offset))


@pytest.mark.parametrize(
    ("broker", "offsets"),
    [
        (Broker(), [0, 1, 2, 1, 2, 3]),
        (Broker(committed_offset=50), [0, 1, 50, 51]),
        (Broker(committed_offset=5, log_start=90), [90, 91]),
    ],
    ids=["redelivery", "another worker", "retention"],
)
def test_a_jump_with_a_reason_is_admitted_but_not_one_event_more(broker, offsets):
    admit(broker, offsets)
    with pytest.raises(EventsSkipped):
        admit(broker, [*offsets, offsets[-1] + 2])
