"""The Compose file's roles, on three brokers that want SASL and TLS, with the audio in S3."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from uuid import uuid4

import httpx
import numpy as np
import psycopg
import pytest
import trustme
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource
from psycopg.conninfo import make_conninfo

from lastword.cli.stack import Address
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Topic
from lastword.storage.errors import Unavailable
from lastword.storage.kafka import Bus, client_config
from lastword.storage.objects import open_store
from tests.api import Api, words
from tests.conftest import WHISPER
from tests.deployment import compose
from tests.deployment.site import BROKERS, PASSWORD, Site
from tests.recorder import record
from tests.s3_server import use_test_account, wait_for_writes
from tests.voices import say, silence
from tests.waiting import eventually

PATIENCE_S = 180


@pytest.fixture(scope="module")
def site(s3_url, servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    database, server_url = f"test_{uuid4().hex[:8]}", servers.settings.database_url
    with psycopg.connect(server_url.get_secret_value(), autocommit=True) as db:
        db.execute(f"CREATE DATABASE {database}")
    with ExitStack() as cleanup:
        use_test_account(cleanup.enter_context(pytest.MonkeyPatch.context()))
        site = Site(folder, cleanup.enter_context(Ports(Settings().cache_dir)))
        cleanup.callback(site.brokers.drain, [])
        cleanup.callback(site.roles.drain, [])
        with ThreadPoolExecutor() as threads:
            list(threads.map(site.start_broker, BROKERS))
        site.overrides |= {
            "LASTWORD_S3_ENDPOINT_URL": s3_url,
            "LASTWORD_DATABASE_URL": make_conninfo(server_url.get_secret_value(), dbname=database),
            "LASTWORD_KAFKA_PARTITIONS": "3",
            "LASTWORD_WHISPER_MODEL": WHISPER,
            "LASTWORD_DIARIZER": "none",
        }
        site.roles.run_once(site.lastword("setup"))
        for role in compose.roles():
            site.roles.start(site.lastword(role))
        url = f"http://{LOOPBACK}:{site.ports['gateway']}"
        site.api = cleanup.enter_context(Api(Address(url, compose.SECRETS["LASTWORD_TOKEN"])))
        site.roles.wait_until(partial(answers, site, "gateway", "/readyz"), "gateway", PATIENCE_S)
        wait_for_writes(s3_url)
        yield site


def answers(site, service, path):
    with suppress(httpx.TransportError):
        url = f"http://{LOOPBACK}:{site.ports[service]}{path}"
        return httpx.get(url, trust_env=False, timeout=30).is_success
    return False


def test_every_topic_has_three_copies_and_a_write_needs_two(site):
    admin = AdminClient(client_config(site.settings()))
    topics = admin.list_topics(timeout=30).topics
    assert {len(it.replicas) for name in Topic for it in topics[name].partitions.values()} == {3}
    configs = admin.describe_configs([ConfigResource("topic", it.value) for it in Topic]).values()
    needed = [config.result(30)["min.insync.replicas"] for config in configs]
    assert {(entry.value, entry.is_default) for entry in needed} == {("2", False)}


def test_every_role_passes_its_health_check(site):
    for name, service in compose.roles().items():
        assert "http://127.0.0.1:8700/healthz" in service["healthcheck"]["test"][-1]
        eventually(lambda name=name: answers(site, name, "/healthz"))


def test_a_wrong_password_or_an_unknown_authority_is_refused_and_named(site, tmp_path, monkeypatch):
    monkeypatch.setattr("lastword.storage.kafka.TIMEOUT_S", 1)
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    mistakes = {
        "password": {"kafka_password": "mistyped"},
        "not trusted": {"kafka_ca_file": tmp_path / "other.pem"},
    }

    def is_named(bus, reason):
        with pytest.raises(Unavailable) as caught:
            bus.check()
        return reason in str(caught.value)

    for reason, mistake in mistakes.items():
        with closing(Bus(site.settings(**mistake))) as bus:
            eventually(partial(is_named, bus, reason))


def test_a_meeting_completes_while_the_broker_that_leads_its_events_is_killed(site):
    first, last = "We should order more coffee for the kitchen.", "The final word is umbrella."
    chunks = record(np.concatenate([say(first), silence(1), say(last)]), chunk_s=1)
    store = open_store(site.settings())
    meeting = site.api.create()
    run = meeting.record(chunks[:2])
    assert len(store.keys(f"{meeting.id}/")) == 2

    os.kill(site.brokers.pid(f"kafka-{leader_of_events(site, meeting)}"), signal.SIGKILL)

    def accepted(send, *arguments, **body):
        """As a recorder does, it tries again for as long as it is told to."""
        response = send(*arguments, **body)
        assert response.is_success or response.status_code == 503, response.text
        return response.is_success

    for seq, chunk in list(enumerate(chunks))[2:]:
        eventually(lambda s=seq, c=chunk: accepted(meeting.put, run, s, c), PATIENCE_S)
    eventually(lambda: accepted(meeting.call, "POST", "/end", last_seq=len(chunks) - 1))
    export = meeting.finished()
    assert "coffee" in words(export)
    assert words(export)[-1] == "umbrella"
    assert (export["state"], export["gaps"]) == ("awaiting_review", [])
    assert store.folders() == []
    assert not (site.folder / "data/audio").exists()
    eventually(lambda: answers(site, "gateway", "/readyz"))

    logs = b"".join(path.read_bytes() for path in site.folder.glob("*.log"))
    assert [it for it in (PASSWORD, *compose.SECRETS.values()) if it.encode() in logs] == []


def leader_of_events(site, meeting):
    with closing(Bus(site.settings())) as bus, closing(bus.consumer("tests")) as reader:
        partitions = reader.list_topics(Topic.EVENTS, 30).topics[Topic.EVENTS].partitions
        reader.assign([TopicPartition(Topic.EVENTS, number, 0) for number in partitions])
        event = reader.poll(60)
        assert event.key() == meeting.id.encode()
        return partitions[event.partition()].leader
