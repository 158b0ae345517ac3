"""The commands that a worker has fetched, handed out most urgent first."""

import threading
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
        self._changed = threading.Condition()
        consumer.subscribe(list(topics), on_revoke=self._forget, on_lost=self._forget)

    def fill(self, timeout_s: float) -> None:
        """Must be called all the while, during a job too, or Kafka takes the worker for dead."""
        message = self._consumer.poll(timeout_s)
        with self._changed:
            if message is not None and not message.error():
                where = str(message.topic()), message.partition() or 0
                self._waiting.setdefault(where, deque()).append(message)
                self._changed.notify()
            sizes = {where: len(queue) for where, queue in self._waiting.items()}
        # It resumes only at half, since each resume makes the client fetch all over again.
        full = {
            w for w, size in sizes.items() if size >= (ROOM // 2 if w in self._paused else ROOM)
        }
        if full != self._paused:
            self._consumer.pause([TopicPartition(*where) for where in full - self._paused])
            self._consumer.resume([TopicPartition(*where) for where in self._paused - full])
            self._paused = full

    def take(self, timeout_s: float) -> Message | None:
        with self._changed:
            if not self._changed.wait_for(lambda: any(self._waiting.values()), timeout_s):
                return None
            return min(filter(None, self._waiting.values()), key=self._urgency).popleft()

    def _urgency(self, queue: deque[Message]) -> tuple[int, int]:
        return self._topics.index(queue[0].topic()), queue[0].timestamp()[1]

    def _forget(self, _: Consumer, partitions: Iterable[TopicPartition]) -> None:
        """These commands are not committed, so the partitions' next owner gets them."""
        with self._changed:
            for partition in partitions:
                self._waiting.pop((partition.topic, partition.partition), None)
