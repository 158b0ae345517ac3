"""A check that Faust has not skipped an event, which its recovery and its commits both can."""

from aiokafka import AIOKafkaConsumer, TopicPartition


class EventsSkipped(Exception):
    pass


class OffsetGuard:
    def __init__(self, observer: AIOKafkaConsumer) -> None:
        """`observer` has the stream's group id. It reads offsets and never joins the group."""
        self._observer = observer
        self._expected: dict[TopicPartition, int] = {}

    async def admit(self, topic: str, partition: int, offset: int) -> None:
        where = TopicPartition(topic, partition)
        if offset > self._expected.get(where, 0):
            # A jump is right if another worker got this far, or retention has moved the start.
            committed = await self._observer.committed(where) or 0
            start = (await self._observer.beginning_offsets([where]))[where]
            if offset > max(committed, start):
                raise EventsSkipped(f"{topic}[{partition}] jumped from {committed} to {offset}")
        self._expected[where] = offset + 1
