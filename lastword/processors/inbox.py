"""The commands that a worker has fetched and not yet started."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

# Fetching from a partition pauses when this many of its commands are waiting. It resumes at half,
# since Kafka's client first sits out the fetch that it has under way.
ROOM = 200

Partition = tuple[str, int]


class Inbox:
    def __init__(self, consumer: Consumer, topics: Iterable[str]) -> None:
        self._consumer = consumer
        self._waiting: dict[Partition, deque[Message]] = {}
        self._paused: set[Partition] = set()
        consumer.subscribe(list(topics), on_revoke=self._forget, on_lost=self._forget)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def fill(self, timeout_s: float) -> None:
        """Must be called all the while, during a job too, or Kafka takes the worker for dead."""
        while (message := self._consumer.poll(timeout_s)) is not None:
            timeout_s = 0
            if not message.error():
                where = _partition(message)
                self._waiting.setdefault(where, deque()).append(message)
                if len(self._waiting[where]) >= ROOM:
                    self._consumer.pause([TopicPartition(*where)])
                    self._paused.add(where)

    def oldest(self, topic: str) -> Message | None:
        heads = (queue[0] for (its, _), queue in self._waiting.items() if its == topic)
        return min(heads, key=lambda message: message.timestamp()[1], default=None)

    def remove(self, oldest: Message) -> None:
        queue = self._waiting[where := _partition(oldest)]
        queue.popleft()
        if len(queue) <= ROOM // 2:
            self._resume(where)
        if not queue:
            del self._waiting[where]

    def commit(self, removed: Iterable[Message]) -> None:
        offsets = {_partition(message): (message.offset() or 0) + 1 for message in removed}
        with suppress(KafkaException):  # They are then delivered again, and find their work done.
            self._consumer.commit(
                offsets=[TopicPartition(*where, offset) for where, offset in offsets.items()],
                asynchronous=False,
            )

    def _forget(self, _: Consumer, partitions: Iterable[TopicPartition]) -> None:
        """These commands are not committed, so the partitions' next owner gets them."""
        for where in ((each.topic, each.partition) for each in partitions):
            self._waiting.pop(where, None)
            self._resume(where)

    def _resume(self, where: Partition) -> None:
        if where in self._paused:
            self._paused.remove(where)
            self._consumer.resume([TopicPartition(*where)])


def _partition(message: Message) -> Partition:
    return str(message.topic()), message.partition() or 0
