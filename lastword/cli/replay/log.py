"""Reads Kafka's topics without joining a group or moving an offset."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from lastword.cli.errors import Problem
from lastword.cli.stack.progress import console
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.topics import Group, Topic
from lastword.storage.services import Services
from lastword.streams.meeting import Meeting

TIMEOUT_S = 20

T = TypeVar("T")


@dataclass(frozen=True)
class Start:
    """Where to begin: by default, with all that is kept."""

    partition: int | None = None
    offset: int | None = None
    at_ms: int | None = None


@dataclass(frozen=True)
class Record:
    partition: int
    offset: int
    at_ms: int
    meeting_id: str  # As its key has it.
    value: bytes | None


class Log:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._prefix = services.bus.prefix
        # In the stream processor's name, to see its offsets. It neither subscribes nor commits.
        eager = {"enable.partition.eof": True, "fetch.wait.max.ms": 5, "fetch.queue.backoff.ms": 5}
        self._reader = services.bus.consumer(Group.STREAM, eager)

    def close(self) -> None:
        self._reader.close()

    def partitions(self, topic: Topic) -> list[int]:
        """A topic that has been deleted has none."""
        known = self._topics.get(self._prefix + topic)
        if known is None and topic is Topic.EVENTS:
            raise Problem(f"Kafka has no topic {self._prefix}{topic}. Check LASTWORD_KAFKA_PREFIX.")
        return known or []

    def span(self, topic: Topic, partition: int) -> range:
        """The offsets that retention has left."""
        where = self._at(topic, partition)
        return range(*_patiently(lambda: self._reader.get_watermark_offsets(where, TIMEOUT_S)))

    def committed(self, partition: int) -> int:
        """The stream processor will not see the events before this one again."""
        where = self._at(Topic.EVENTS, partition)
        [found] = _patiently(lambda: self._reader.committed([where], TIMEOUT_S))
        if found.error:
            raise KafkaException(found.error)
        return max(0, found.offset)

    def starts(self, topic: Topic, start: Start) -> dict[int, int]:
        """The first offset to read in each partition. Says so if part of the range is gone."""
        partitions = self.partitions(topic)
        if start.partition is not None:
            if start.partition not in partitions:
                raise Problem(f"{topic} has no partition {start.partition}.")
            partitions = [start.partition]
        starts = {}
        for partition in partitions:
            span, first = self.span(topic, partition), start.offset or 0
            if start.at_ms is not None:
                asked = self._at(topic, partition, start.at_ms)
                [found] = self._reader.offsets_for_times([asked], TIMEOUT_S)
                first = span.stop if found.offset < 0 else found.offset
            reaches_back = first < span.start or (start.at_ms is not None and first == span.start)
            if span.start and reaches_back:
                console.print(f"{topic}[{partition}]: what lay before offset {span.start} is gone.")
            starts[partition] = max(first, span.start)
        return starts

    def read(
        self, topic: Topic, partition: int, first: int = 0, meeting_id: str | None = None
    ) -> Iterator[Record]:
        """From `first` to the present end. One reading must finish before another begins."""
        span = self.span(topic, partition)
        if (first := max(first, span.start)) >= span.stop:
            return
        self._reader.assign([self._at(topic, partition, first)])
        try:
            while True:
                if (message := self._reader.poll(TIMEOUT_S)) is None:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                if error := message.error():
                    if error.code() == KafkaError._PARTITION_EOF:
                        return
                    raise KafkaException(error)
                offset = message.offset() or 0
                owner = (message.key() or b"").decode(errors="replace").partition("/")[0]
                if meeting_id in (None, owner):
                    yield Record(partition, offset, message.timestamp()[1], owner, message.value())
                if offset + 1 >= span.stop:
                    return
        finally:
            with suppress(RuntimeError):  # It is closed, if the reading was given up.
                self._reader.unassign()

    def scan(self, topic: Topic, start: Start, meeting_id: str | None) -> Iterator[Record]:
        for partition, first in self.starts(topic, start).items():
            yield from self.read(topic, partition, first, meeting_id)

    def table(self, meeting_id: str | None) -> "Table":
        table = Table()
        for partition in self.partitions(Topic.TABLE):
            for record in self.read(Topic.TABLE, partition, meeting_id=meeting_id):
                table.rows[record.meeting_id] = record.value
        return table

    @cached_property
    def _topics(self) -> dict[str, list[int]]:
        topics = self._reader.list_topics(timeout=TIMEOUT_S).topics
        return {name: sorted(topic.partitions) for name, topic in topics.items()}

    def _at(self, topic: Topic, partition: int, offset: int = 0) -> TopicPartition:
        return TopicPartition(self._prefix + topic, partition, offset)


class Table:
    """The stream processor's rows as its changelog has them, kept encoded to keep them small."""

    def __init__(self) -> None:
        self.rows: dict[str, bytes | None] = {}

    def get(self, meeting_id: str) -> Meeting | None:
        try:
            return decode(self.rows.get(meeting_id), Meeting)
        except Undecodable:
            return None


def _patiently(ask: Callable[[], T]) -> T:
    """A broker that has just started answers before it leads its partitions."""
    deadline_s = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline_s:
        with suppress(KafkaException):
            return ask()
        time.sleep(0.2)
    return ask()
