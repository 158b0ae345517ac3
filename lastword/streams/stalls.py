"""Faust's consumer can stop for good with no error, as after a broker's outage. This notices."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

from aiokafka.errors import KafkaError

LOOK_EVERY_S = 5
LOOKS = 4  # Counted and not timed, so that a laptop's sleep is not taken for a stall.


class Stalled(Exception):
    pass


async def raise_when_stalled(
    waiting: Callable[[], Awaitable[set[Hashable]]], every_s: float = LOOK_EVERY_S
) -> None:
    """`waiting` names whatever is next to be done. It is a stall when one name stays there."""
    looks: dict[Hashable, int] = {}
    while True:
        await asyncio.sleep(every_s)
        try:
            async with asyncio.timeout(2 * LOOK_EVERY_S):
                looks = {name: looks.get(name, 0) + 1 for name in await waiting()}
        except (KafkaError, TimeoutError):  # With Kafka away, a new process would do no better.
            looks = {}
        if stuck := [name for name, count in looks.items() if count > LOOKS]:
            raise Stalled(f"no progress with {stuck}")
