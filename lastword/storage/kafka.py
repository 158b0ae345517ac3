"""Kafka's clients, for everything but the stream processor."""

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from lastword.schemas.codec import encode
from lastword.schemas.message import Message
from lastword.schemas.settings import Settings
from lastword.schemas.topics import COMPACTED, Group, Topic, key_of, topic_of
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable

log = logging.getLogger(__name__)

TIMEOUT_S = 5
RETENTION_MS = 30 * 24 * 3600 * 1000


def client_config(settings: Settings) -> dict[str, Any]:
    return {
        "bootstrap.servers": settings.kafka_servers,
        "reconnect.backoff.max.ms": 1000,
        "enable.metrics.push": False,
        "logger": log,
    }


class Bus:
    def __init__(self, settings: Settings) -> None:
        if not settings.kafka_servers:
            raise Unavailable(Service.KAFKA, "LASTWORD_KAFKA_SERVERS is not set.")
        self.prefix = settings.kafka_prefix
        self._partitions = settings.kafka_partitions
        self._config = client_config(settings)
        self._producer = Producer(
            {
                **self._config,
                "partitioner": "murmur2_random",  # As Faust's, so that a key has one partition.
                "linger.ms": 0,
                "message.timeout.ms": TIMEOUT_S * 1000,
                # Messages may repeat, but they must keep their order.
                "max.in.flight": 1,
            }
        )
        self._admin = AdminClient(self._config)
        self._closed = threading.Event()
        self._reporter = threading.Thread(target=self._report_deliveries, daemon=True)
        self._reporter.start()

    def publish(self, *messages: Message) -> None:
        """Return once Kafka has them all."""
        for delivery in [self.send(message) for message in messages]:
            delivery.result()

    def send(self, message: Message) -> Future[None]:
        delivery: Future[None] = Future()

        def report(error: KafkaError | None, _: object) -> None:
            if error:
                delivery.set_exception(unavailable(error))
            else:
                delivery.set_result(None)

        topic = self.prefix + topic_of(message)
        try:
            self._producer.produce(topic, encode(message), key_of(message), on_delivery=report)
        except KafkaException as error:
            delivery.set_exception(unavailable(error.args[0]))
        except BufferError:
            delivery.set_exception(Unavailable(Service.KAFKA, "Kafka is not keeping up."))
        return delivery

    def consumer(self, group: Group, overrides: Mapping[str, Any] = {}) -> Consumer:
        return Consumer(
            {
                **self._config,
                "group.id": self.prefix + group,
                "enable.auto.commit": False,
                "auto.offset.reset": "earliest",
                "session.timeout.ms": 6000,  # The least that a broker allows by default.
                "heartbeat.interval.ms": 1500,
                "fetch.wait.max.ms": 2000,  # A message ends the wait, so this costs no latency.
                "queued.max.messages.kbytes": 4096,
                **overrides,
            }
        )

    def create_topics(self) -> None:
        def config(topic: Topic) -> dict[str, str]:
            if topic in COMPACTED:  # Only closed segments are compacted, so keep them small.
                return {"cleanup.policy": "compact", "segment.bytes": str(16 * 1024**2)}
            return {"retention.ms": str(RETENTION_MS)}

        topics = [NewTopic(self.prefix + t, self._partitions, config=config(t)) for t in Topic]
        for created in self._admin.create_topics(topics, request_timeout=4 * TIMEOUT_S).values():
            error = created.exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise unavailable(error.args[0])

    def check(self) -> None:
        try:
            self._admin.list_topics(timeout=TIMEOUT_S)
        except KafkaException as error:
            raise unavailable(error.args[0]) from None

    def unattended(self, groups: Iterable[Group]) -> list[Group]:
        """The groups in which no member has partitions to read."""
        members = self.members()
        return [group for group in groups if not members[group]]

    def members(self) -> dict[Group, list[str]]:
        """Each group's members that have been given their share of its partitions."""
        # describe_consumer_groups hangs for good, or aborts the process, after a broker's restart.
        try:
            listed = self._admin.list_groups(timeout=TIMEOUT_S)
        except KafkaException:
            listed = []
        found = {str(it.id): [str(m.id) for m in it.members if m.assignment] for it in listed}
        return {group: found.get(self.prefix + group, []) for group in Group}

    def close(self) -> None:
        self._closed.set()
        self._reporter.join()

    def _report_deliveries(self) -> None:
        while not self._closed.is_set() or len(self._producer):
            self._producer.poll(0.5)
            self._admin.poll(0)  # Or its log lines pile up in memory.


def unavailable(error: KafkaError) -> Unavailable:
    return Unavailable(Service.KAFKA, f"Kafka cannot be reached ({error.name()}).")
