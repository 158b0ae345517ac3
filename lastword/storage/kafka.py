"""Kafka's clients, for everything but the stream processor."""

import logging
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ClusterMetadata,
    NewTopic,
)

from lastword.schemas.codec import encode
from lastword.schemas.message import Message
from lastword.schemas.settings import Settings
from lastword.schemas.topics import COMPACTED, Group, Topic, key_of, topic_of
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable

log = logging.getLogger(__name__)

TIMEOUT_S = 5
RETENTION_MS = 30 * 24 * 3600 * 1000
REPLICAS = 3
_REFUSALS = {
    KafkaError._AUTHENTICATION: "Kafka refused the user name, the password or the SASL mechanism.",
    KafkaError._SSL: "TLS with Kafka failed: a certificate is not trusted, or not for that name.",
}


def client_config(settings: Settings) -> dict[str, Any]:
    return {
        "bootstrap.servers": settings.kafka_servers,
        "reconnect.backoff.max.ms": 1000,
        "enable.metrics.push": False,
        "logger": log,
        **_security(settings),
    }


def _security(settings: Settings) -> dict[str, str]:
    password = settings.kafka_password
    options = {
        "security.protocol": settings.kafka_protocol,
        "sasl.mechanism": password and settings.kafka_sasl_mechanism,
        "sasl.username": settings.kafka_username,
        "sasl.password": password and password.get_secret_value(),
        "ssl.ca.location": settings.kafka_ca_file,
        "ssl.certificate.location": settings.kafka_cert_file,
        "ssl.key.location": settings.kafka_key_file,
    }
    return {name: str(value) for name, value in options.items() if value}


class Bus:
    def __init__(self, settings: Settings) -> None:
        if not settings.kafka_servers:
            raise Unavailable(Service.KAFKA, "LASTWORD_KAFKA_SERVERS is not set.")
        self.prefix = settings.kafka_prefix
        self._partitions, self._replicas = settings.kafka_partitions, settings.kafka_replicas
        self._config = client_config(settings)
        self._refusal: str | None = None
        admin_config: dict[str, Any] = {**self._config, "error_cb": self._note_refusal}
        try:
            self._admin = AdminClient(admin_config)
        except KafkaException as error:  # A file that holds no certificate, or the wrong key.
            raise Unavailable(Service.KAFKA, f"Kafka's settings: {error.args[0].str()}.") from None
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
                "heartbeat.interval.ms": 2000,
                "fetch.wait.max.ms": 4000,  # A message ends the wait, so this costs no latency.
                "queued.max.messages.kbytes": 4096,
                **overrides,
            }
        )

    def create_topics(self) -> None:
        cluster = self._metadata()
        replicas = self._replicas or min(REPLICAS, len(cluster.brokers))
        # Two copies outlive a broker. Asking for all of them would stop writes when one is down.
        copies = {"min.insync.replicas": "2" if replicas > 2 else "1"}

        def config(topic: Topic) -> dict[str, str]:
            if topic in COMPACTED:  # Only closed segments are compacted, so keep them small.
                return {"cleanup.policy": "compact", "segment.bytes": str(16 * 1024**2)}
            return {"retention.ms": str(RETENTION_MS)}

        # Only those that are missing: asking needs a permission that using them does not.
        missing = [topic for topic in Topic if self.prefix + topic not in cluster.topics]
        topics = [
            NewTopic(self.prefix + topic, self._partitions, replicas, config=config(topic) | copies)
            for topic in missing
        ]
        if not topics:
            return
        for created in self._admin.create_topics(topics, request_timeout=4 * TIMEOUT_S).values():
            error = created.exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                reason = error.args[0].str().rstrip(".")
                raise Unavailable(Service.KAFKA, f"Kafka did not create a topic: {reason}.")

    def check(self) -> None:
        self._metadata()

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

    def _metadata(self) -> ClusterMetadata:
        try:
            return self._admin.list_topics(timeout=TIMEOUT_S)
        except KafkaException as error:
            refusal, self._refusal = self._refusal, None
            if refusal:
                raise Unavailable(Service.KAFKA, refusal) from None
            raise unavailable(error.args[0]) from None

    def _note_refusal(self, error: KafkaError) -> None:
        """A call only times out. Why it did is told apart, to this callback."""
        self._refusal = _REFUSALS.get(error.code(), self._refusal)

    def _report_deliveries(self) -> None:
        while not self._closed.is_set() or len(self._producer):
            self._producer.poll(0.5)
            self._admin.poll(0)  # Or its log lines pile up in memory.


def unavailable(error: KafkaError) -> Unavailable:
    return Unavailable(Service.KAFKA, f"Kafka cannot be reached ({error.name()}).")
