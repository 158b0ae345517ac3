"""Confluent's own client and deserializer, against the gateway's read-only registry."""

import json
from contextlib import closing
from dataclasses import asdict

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from lastword.gateway import registry as endpoint
from lastword.schemas.avro import schema_of
from lastword.schemas.codec import encode, registered
from lastword.schemas.topics import Topic, topic_of
from lastword.storage.kafka import Bus, client_config
from lastword.streams.meeting import Meeting, PolicyApplied
from tests.schemas.samples import WRITTEN, sample


@pytest.fixture(scope="module")
def stack(install):
    with install(["gateway"], kafka_partitions=1) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def registry(stack):
    return SchemaRegistryClient({"url": stack.address.url + endpoint.PATH})


def test_every_kind_of_record_on_every_topic_is_decoded(stack, registry):
    sent = {topic: [] for topic in Topic}
    producer, prefix = Producer(client_config(stack.settings)), stack.settings.kafka_prefix
    for cls in WRITTEN:
        value = sample(cls)
        topic = {Meeting: Topic.TABLE, PolicyApplied: Topic.POLICIES}.get(cls) or topic_of(value)
        producer.produce(prefix + topic, encode(value), b"key")
        sent[topic].append(json.loads(json.dumps(asdict(value))))
    assert producer.flush(30) == 0
    assert all(sent.values())

    deserialize, read = AvroDeserializer(registry), {topic: [] for topic in Topic}
    with closing(Bus(stack.settings)) as bus, closing(bus.consumer("tests")) as reader:
        reader.assign([TopicPartition(prefix + topic, 0, 0) for topic in Topic])
        for record in reader.consume(len(WRITTEN), 60):
            context = SerializationContext(record.topic(), MessageField.VALUE)
            read[record.topic().removeprefix(prefix)].append(deserialize(record.value(), context))
    assert read == sent


def test_every_version_can_be_browsed_as_kafka_ui_does(registry):
    found = {}
    for subject in registry.get_subjects():
        for version in registry.get_versions(subject):
            entry = registry.get_version(subject, version)
            found[entry.schema_id] = json.loads(entry.schema.schema_str)
    assert found == registered()
    latest = registry.get_latest_version("lastword.Meeting")
    assert json.loads(latest.schema.schema_str) == schema_of(Meeting)
    assert registry.get_compatibility("lastword.Meeting") == "BACKWARD_TRANSITIVE"


@pytest.mark.parametrize(
    ("ask", "status", "code"),
    [
        (lambda it: it.get_schema(0), 404, 40403),
        (lambda it: it.get_latest_version("meeting-events-value"), 404, 40401),
        (lambda it: it.get_version("lastword.Tick", 99), 404, 40402),
        (lambda it: it.register_schema("lastword.Tick", Schema('"string"')), 405, 405),
        (lambda it: it.delete_version("lastword.Tick", 1), 405, 405),
    ],
)
def test_what_is_absent_or_would_change_it_is_refused(registry, ask, status, code):
    with pytest.raises(SchemaRegistryError) as caught:
        ask(registry)
    assert (caught.value.http_status_code, caught.value.error_code) == (status, code)
