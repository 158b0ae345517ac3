"""A real Kafka and PostgreSQL, in as awkward a folder as a user might choose."""

import os
import signal
import stat
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from lastword.cli.stack import Stack, StackError, running_stack, unprivileged
from lastword.cli.stack.identity import Identity
from lastword.schemas.settings import Settings
from tests.waiting import eventually

AWKWARD = Path("회의 기록", "it's $a: #folder" + "x" * 150)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    with chdir(private):
        stack = Stack(Settings(data_dir=AWKWARD, port=0), roles=())
    with stack:
        yield stack


def query(settings, sql, *parameters):
    with psycopg.connect(settings.database_url.get_secret_value()) as connection:
        return connection.execute(sql, parameters or None).fetchall()


def remember(settings, value):
    """Stores a value in both servers."""
    kafka = {"bootstrap.servers": settings.kafka_servers}
    admin = AdminClient(kafka)
    admin.create_topics([NewTopic("kept", 1)])["kept"].result()
    producer = Producer(kafka)
    producer.produce("kept", value)
    assert producer.flush(60) == 0
    query(settings, f"SELECT 1; CREATE TABLE kept AS SELECT '{value}' AS value")


def recall(settings):
    consumer = Consumer({"bootstrap.servers": settings.kafka_servers, "group.id": "recall"})
    consumer.assign([TopicPartition("kept", 0, OFFSET_BEGINNING)])
    message = consumer.poll(60)
    consumer.close()
    return message.value().decode(), query(settings, "SELECT value FROM kept")[0][0]


def database_answers(settings):
    with suppress(psycopg.OperationalError):
        return query(settings, "SELECT 1")


def test_the_servers_listen_on_loopback_only(stack):
    for name, ports in {"kafka": 2, "postgres": 1}.items():
        sockets = psutil.Process(stack.pid(name)).net_connections()
        hosts = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
        assert hosts == ["127.0.0.1"] * ports


def test_postgres_needs_the_password(stack):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(stack.settings.database_url.get_secret_value(), password="wrong")


def test_postgres_knows_letters_beyond_ascii(stack):
    assert query(stack.settings, "SELECT length('회의'), lower('É')") == [(2, "é")]


def test_postgres_logs_no_words(stack):
    for sql in ("SELECT 'confidential'::int", "confidential"):
        with pytest.raises(psycopg.Error, match="confidential"):
            query(stack.settings, sql)
    log = (stack.settings.data_dir / "logs/postgres.log").read_text()
    assert "ready to accept connections" in log
    assert "confidential" not in log


def test_kafka_syncs_each_message_and_makes_no_topic_unasked(stack):
    admin = AdminClient({"bootstrap.servers": stack.settings.kafka_servers})
    [broker] = admin.describe_configs([ConfigResource("broker", "1")]).values()
    assert broker.result()["log.flush.interval.messages"].value == "1"
    assert broker.result()["auto.create.topics.enable"].value == "false"


def test_the_data_is_private_and_the_users_folders_are_left_alone(stack):
    data = stack.settings.data_dir
    for folder in (data.parents[1], data, *data.iterdir()):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700, folder
    assert stat.S_IMODE((data / "secrets/token").stat().st_mode) == 0o600


def test_children_get_the_resolved_settings(stack, monkeypatch):
    for name, value in stack.environment.items():
        monkeypatch.setenv(name, value)
    assert Settings().model_dump() == stack.settings.model_dump()


def test_a_second_stack_on_the_same_folder_is_refused_and_harms_nothing(stack):
    refused = pytest.raises(StackError, match=f"already running .* at {stack.address.url}")
    with refused, Stack(stack.settings, roles=()):
        pass
    assert running_stack(stack.settings) == stack.address
    assert database_answers(stack.settings)


def test_given_servers_and_a_given_token_replace_the_local_ones(stack, tmp_path):
    settings = stack.settings.model_copy(update={"data_dir": tmp_path, "port": 0})
    with Stack(settings, roles=()) as second:
        assert second.address.token == stack.address.token
        assert second.address.url != stack.address.url
        assert list((tmp_path / "logs").iterdir()) == []
    assert running_stack(settings) is None


def test_killed_servers_come_back_with_what_they_acknowledged(stack):
    remember(stack.settings, "last word")
    killed = {name: stack.pid(name) for name in ("kafka", "postgres")}
    for pid in killed.values():
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: all(stack.pid(name) != pid for name, pid in killed.items()))
    eventually(lambda: database_answers(stack.settings))
    assert recall(stack.settings) == ("last word", "last word")


HOLD_A_STACK = """
import sys
from lastword.cli.stack import Stack
from lastword.schemas.settings import Settings

with Stack(Settings(data_dir=sys.argv[1], port=0), roles=()) as stack:
    print(stack.settings.kafka_servers, stack.environment["LASTWORD_DATABASE_URL"], flush=True)
    input()
"""


def hold_a_stack(data_dir):
    command = [sys.executable, "-c", HOLD_A_STACK, data_dir]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def kill(owner, *, children_too):
    """Returns those that it leaves behind."""
    children = psutil.Process(owner.pid).children(recursive=children_too)
    owner.kill()
    if not children_too:
        return [Identity.of(child.pid) for child in children]
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    return []


def test_the_same_data_starts_again_after_every_kind_of_hard_kill(tmp_path):
    settings = Settings(data_dir=tmp_path, port=0)
    for server in ("kafka", "postgres"):
        with hold_a_stack(tmp_path) as owner:
            eventually(lambda: list(tmp_path.glob(f"{server}/draft-*")))  # noqa: B023
            token = running_stack(settings).token
            kill(owner, children_too=True)

    with hold_a_stack(tmp_path) as owner:
        kafka_servers, database_url = owner.stdout.readline().split()
        remember(Settings(kafka_servers=kafka_servers, database_url=database_url), "last word")
        kill(owner, children_too=True)
    assert running_stack(settings) is None
    # After a reboot, the id in PostgreSQL's lock file may be anyone's.
    lock = tmp_path / "postgres/data/postmaster.pid"
    user = lock.stat().st_uid
    with subprocess.Popen(["sleep", "600"], user=user, cwd="/") as stranger:
        lock.write_text(f"{stranger.pid}\n" + lock.read_text().partition("\n")[2])
        with hold_a_stack(tmp_path) as owner:
            started = owner.stdout.readline()
            orphans = kill(owner, children_too=False)
        stranger.kill()
    assert started

    with Stack(settings, roles=()) as stack:
        assert [orphan.process() for orphan in orphans] == [None, None]
        assert recall(stack.settings) == ("last word", "last word")
        assert stack.address.token == token
    assert not list(tmp_path.glob("*/draft-*"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has to switch user")
def test_root_runs_postgres_under_a_private_folder_by_each_means(stack, tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    settings = Settings(data_dir=tmp_path, port=0, kafka_servers=stack.settings.kafka_servers)
    allowed_here = [
        account
        for account in unprivileged.ACCOUNTS_FOR_ROOT
        if subprocess.run([*account.launcher, "true"], capture_output=True).returncode == 0
    ]
    assert allowed_here
    for account in allowed_here:
        monkeypatch.setattr(unprivileged, "ACCOUNTS_FOR_ROOT", [account])
        with Stack(settings, roles=()) as second:
            assert database_answers(second.settings)
