"""How far a consumer group has got, and whether it has stopped getting further."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaException, TopicPartition

from lastword.schemas.settings import Settings
from lastword.schemas.topics import Group, Topic
from lastword.storage.kafka import client_config, unavailable

TIMEOUT_S = 3

Partition = tuple[str, int]  # The topic has its prefix.


@dataclass(frozen=True)
class Position:
    topic: Topic
    taken: int
    end: int

    @property
    def lag(self) -> int:
        return max(0, self.end - self.taken)


def positions(
    settings: Settings, group: Group, topics: Iterable[Topic]
) -> dict[Partition, Position]:
    """Read by a consumer that never joins the group and lives for this one call.

    The admin client's calls to a group's coordinator can hang after a broker's restart.
    """
    names = {settings.kafka_prefix + topic: topic for topic in topics}
    config = {"group.id": settings.kafka_prefix + group, "enable.auto.commit": False}
    with closing(Consumer(client_config(settings) | config)) as reader:
        try:
            partitions = [
                (name, number)
                for name in names
                for number in reader.list_topics(name, TIMEOUT_S).topics[name].partitions
            ]

            def at(offset: int) -> list[TopicPartition]:
                return [TopicPartition(*partition, offset) for partition in partitions]

            if not partitions:
                return {}
            committed = _offsets(reader.committed(at(OFFSET_END), TIMEOUT_S))
            starts = _offsets(reader.offsets_for_times(at(OFFSET_BEGINNING), TIMEOUT_S))
            ends = _offsets(reader.offsets_for_times(at(OFFSET_END), TIMEOUT_S))
        except KafkaException as error:
            raise unavailable(error.args[0]) from None
    return {p: Position(names[p[0]], max(committed[p], starts[p]), ends[p]) for p in partitions}


def _offsets(answers: list[TopicPartition]) -> dict[Partition, int]:
    for answer in answers:
        if answer.error:
            raise KafkaException(answer.error)
    return {(answer.topic, answer.partition): answer.offset for answer in answers}


class Standstill:
    """Counts looks and not seconds, so that a machine that has slept does not seem stalled."""

    def __init__(self) -> None:
        self._looks: dict[tuple[Partition, int], int] = {}

    def look(self, now: Mapping[Partition, Position], among: Collection[Partition]) -> int:
        """For how many looks in a row one of these partitions has had lag and not moved."""
        behind = [(where, at.taken) for where, at in now.items() if at.lag and where in among]
        self._looks = {place: self._looks.get(place, 0) + 1 for place in behind}
        return max(self._looks.values(), default=0)

    def forget(self) -> None:
        self._looks = {}
