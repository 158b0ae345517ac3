"""The commands that a worker has fetched, handed out most urgent first."""

from collections import deque
from collections.abc import Iterable, Sequence

from confluent_kafka import Consumer, Message, TopicPartition

# Fetching from a partition pauses while this many of its commands are waiting.
ROOM = 200


class Inbox:
    def __init__(self, consumer: Consumer, topics: Sequence[str]) -> None:
        """`topics` are in order of urgency."""
        self._consumer, self._topics = consumer, topics
        self._waiting: dict[tuple[str, int], deque[Message]] = {}
        self._paused: set[tuple[str, int]] = set()
        consumer.subscribe(list(topics), on_revoke=self._forget, on_lost=self._forget)

    def fill(self, timeout_s: float = 0) -> None:
        """Must be called all the while, during a job too, or Kafka takes the worker for dead."""
        while (message := self._consumer.poll(timeout_s)) is not None:
            timeout_s = 0
            if not message.error():
                where = str(message.topic()), message.partition() or 0
                self._waiting.setdefault(where, deque()).append(message)
                if len(self._waiting[where]) >= ROOM:
                    self._consumer.pause([TopicPartition(*where)])
                    self._paused.add(where)

    def take(self, timeout_s: float) -> Message | None:
        self.fill(0 if self._waiting else timeout_s)
        if not self._waiting:
            return None
        where = min(self._waiting, key=self._urgency)
        message = self._waiting[where].popleft()
        if not self._waiting[where]:
            self._empty(where)
        return message

    def _urgency(self, where: tuple[str, int]) -> tuple[int, int]:
        return self._topics.index(where[0]), self._waiting[where][0].timestamp()[1]

    def _forget(self, _: Consumer, partitions: Iterable[TopicPartition]) -> None:
        """These commands are not committed, so the partitions' next owner gets them."""
        for partition in partitions:
            self._empty((partition.topic, partition.partition))

    def _empty(self, where: tuple[str, int]) -> None:
        self._waiting.pop(where, None)
        if where in self._paused:
            self._paused.remove(where)
            self._consumer.resume([TopicPartition(*where)])
