"""An installation to break: its own Kafka and PostgreSQL, and two of the roles that fail over."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from confluent_kafka import Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient

from lastword.cli.stack import Stack
from lastword.cli.stack.child import Program
from lastword.cli.stack.ports import Ports
from lastword.cli.stack.supervisor import Supervisor
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Group
from tests.waiting import eventually

SERVERS = ("kafka", "postgres")
COPIES = {
    "gateway": 2,
    "stream": 2,
    "recogniser": 2,
    "uploads": 1,
    "speakers": 1,
    "minutes": 1,
    "housekeeping": 1,
}
PATIENCE_S = 180


class Cluster:
    def __init__(self, stack, supervisor, ports):
        self._stack, self._supervisor = stack, supervisor
        self.settings, self.token = stack.settings, stack.address.token
        self.kafka = {"bootstrap.servers": self.settings.kafka_servers, "log_level": 0}
        self.admin = AdminClient(self.kafka | {"reconnect.backoff.max.ms": 500})
        self.urls, self.names = [], []
        # Behind a link, so that the store can be taken away and still be watched.
        self.store = self.settings.audio_dir.rename(self.settings.data_dir / "store")
        self.settings.audio_dir.symlink_to(self.store)
        for role, copies in COPIES.items():
            for copy in range(copies):
                self._start(role, f"{role}-{copy}", ports)

    def _start(self, role, name, ports):
        environment = self._stack.environment | {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "OPENBLAS_NUM_THREADS": "1",
        }
        if role == "gateway":
            environment["LASTWORD_PORT"] = str(port := ports.any_free())
            self.urls.append(f"http://127.0.0.1:{port}")
        module = ["tests.faults.tones"] if role == "recogniser" else ["lastword", "run", role]
        self._supervisor.start(Program(name, [sys.executable, "-P", "-m", *module], environment))
        self.names.append(name)

    def pid(self, name):
        return (self._stack if name in SERVERS else self._supervisor).pid(name)

    def process(self, name):
        """The live process of that name. The supervisor may first have to start one."""

        def alive():
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(self.pid(name))
                return process.status() != psutil.STATUS_ZOMBIE and process
            return None

        return eventually(alive, PATIENCE_S)

    def kill(self, *names):
        for process in [self.process(name) for name in names]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)

    def members(self, group):
        """The ids of the group's members, once it has shared out its partitions."""
        with suppress(KafkaException):
            for found in self.admin.list_groups(timeout=5):
                if found.id == group and found.state == "Stable":
                    return {member.id for member in found.members}
        return set()

    def wait_until_whole(self):
        def answers(url):
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/readyz", trust_env=False, timeout=10).is_success
            return False

        groups = {Group[role.upper()]: n for role, n in COPIES.items() if role != "gateway"}
        for url in self.urls:
            eventually(lambda url=url: answers(url), PATIENCE_S)
        for group, copies in groups.items():
            eventually(lambda g=group, n=copies: len(self.members(g)) == n, PATIENCE_S)

    def reader(self):
        options = {"group.id": "faults", "enable.auto.commit": False, "enable.partition.eof": True}
        return closing(Consumer(self.kafka | options | {"fetch.wait.max.ms": 100}))

    def partitions(self, topic, offset):
        return [TopicPartition(topic, n, offset) for n in range(self.settings.kafka_partitions)]

    def records(self, topic):
        """All that the topic holds now, less what was written in an aborted transaction."""
        with self.reader() as reader:
            reader.assign(self.partitions(topic, -2))
            found, unfinished = [], set(range(self.settings.kafka_partitions))
            while unfinished:
                record = eventually(lambda: [r for r in [reader.poll(1)] if r is not None])[0]
                if record.error():
                    unfinished.discard(record.partition())
                else:
                    found.append(record)
        return found


@contextmanager
def cluster(folder, **settings):
    defaults = {"port": 0, "kafka_partitions": 2, "window_s": 4, "diarizer": "none"}
    with ExitStack() as cleanup:
        stack = cleanup.enter_context(Stack(Settings(data_dir=folder, **defaults | settings), ()))
        (folder / "roles").mkdir()
        supervisor = Supervisor(folder / "logs", folder / "roles")
        supervisor.begin()
        cleanup.callback(supervisor.drain, [])
        yield Cluster(stack, supervisor, cleanup.enter_context(Ports(stack.settings.cache_dir)))


@contextmanager
def small_disk(folder):
    """Mounts a disk there that is small enough to fill, if this user may."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", folder]
    mounted = os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)
