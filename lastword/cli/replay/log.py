"""Reads Kafka's topics without joining a group or moving an offset."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from confluent_kafka import KafkaError, KafkaException, TopicPartition
from pydantic import SecretStr

from lastword.cli.errors import Problem
from lastword.cli.stack import Stack
from lastword.cli.stack.folder import DataFolder
from lastword.cli.stack.progress import console
from lastword.cli.stack.services import with_fix
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Group, Topic
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services, connect
from lastword.streams.meeting import Meeting

TIMEOUT_S = 20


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
        self._reader = services.bus.consumer(
            Group.STREAM, {"enable.partition.eof": True, "fetch.wait.max.ms": 5}
        )

    def close(self) -> None:
        self._reader.close()

    def partitions(self, topic: Topic) -> list[int]:
        """None if the topic has been deleted."""
        known = self._topics.get(self._prefix + topic)
        if known is None and topic is Topic.EVENTS:
            raise Problem(f"Kafka has no topic {self._prefix}{topic}. Check LASTWORD_KAFKA_PREFIX.")
        return known or []

    def span(self, topic: Topic, partition: int) -> range:
        """The offsets that retention has left."""
        return range(*self._reader.get_watermark_offsets(self._at(topic, partition), TIMEOUT_S))

    def committed(self, partition: int) -> int:
        """The stream processor will not see the events before this one again."""
        [where] = self._reader.committed([self._at(Topic.EVENTS, partition)], TIMEOUT_S)
        return max(0, where.offset)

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


@contextmanager
def open_log() -> Iterator[Log]:
    with ExitStack() as cleanup:
        try:
            services = cleanup.enter_context(connect(_locate(Settings(), cleanup)))
            services.database.check()
            services.bus.check()
            yield cleanup.enter_context(closing(Log(services)))
        except Unavailable as error:
            raise Problem(with_fix(error)) from None
        except KafkaException as error:
            reason = error.args[0].name()
            raise Problem(f"Kafka cannot be read ({reason}). It is safe to try again.") from None


def _locate(settings: Settings, cleanup: ExitStack) -> Settings:
    """The servers in the settings, else those of the data folder, started if they must be."""
    if settings.kafka_servers and settings.database_url:
        return settings
    folder = DataFolder(settings.data_dir)
    if running := folder.announcement():
        theirs = {
            "kafka_servers": running.kafka_servers,
            "kafka_prefix": running.kafka_prefix,
            "database_url": SecretStr(running.database_url),
        }
        return settings.model_copy(update=theirs | settings.model_dump(exclude_defaults=True))
    if not folder.kafka.exists():
        raise Problem(
            f"Lastword has never run on {folder.root}. Set LASTWORD_DATA_DIR, or both "
            "LASTWORD_KAFKA_SERVERS and LASTWORD_DATABASE_URL."
        )
    console.print("Starting Kafka and PostgreSQL. Any work that follows waits for `lastword up`.")
    return cleanup.enter_context(Stack(settings.model_copy(update={"port": 0}), ())).settings
