"""Kafka and PostgreSQL for the tests: containers where Docker runs, else the local stack."""

import os
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from string import Template

from lastword.cli import stack as local
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.schemas.settings import Settings
from tests.deployment import compose

KAFKA_DATA = "/var/lib/kafka/data"
START_S = 180


def docker_runs():
    """Only an engine on this machine will do, since Kafka is sought on its loopback."""
    address = os.environ.get("DOCKER_HOST") or "unix:///var/run/docker.sock"
    socket = Path(address.removeprefix("unix://"))
    if not (socket.is_socket() and os.access(socket, os.W_OK)):
        return False
    import docker

    with suppress(docker.errors.DockerException), closing(docker.from_env()) as engine:
        return engine.ping()
    return False


class LocalServers:
    def __init__(self, cleanup, folder):
        stack = local.Stack(Settings(data_dir=folder, port=0), roles=())
        self.settings = cleanup.enter_context(stack).settings

    def kafka_files(self):
        return self._read("kafka/**/test_*/*.log")

    def logs(self):
        return self._read("logs/*")

    def _read(self, pattern):
        return b"".join(path.read_bytes() for path in self.settings.data_dir.glob(pattern))


class ContainerServers:
    """The Compose file's images. The broker has the local stack's settings."""

    def __init__(self, cleanup, folder):
        from testcontainers.community.postgres import PostgresContainer
        from testcontainers.core.container import DockerContainer
        from testcontainers.core.wait_strategies import LogMessageWaitStrategy

        services = compose.services()
        # A broker must know its port in advance, since it tells clients where to connect.
        port = cleanup.enter_context(Ports(Settings().cache_dir)).any_free()
        # testcontainers' own KafkaContainer works only with Confluent's image.
        self._kafka = DockerContainer(services["kafka-1"]["image"], env=broker_variables(port))
        self._kafka.ports[f"{port}/tcp"] = (LOOPBACK, port)
        started = LogMessageWaitStrategy("Kafka Server started").with_startup_timeout(START_S)
        cleanup.enter_context(self._kafka.waiting_for(started))
        self._postgres = PostgresContainer(services["postgres"]["image"], driver=None)
        cleanup.enter_context(self._postgres.with_command(services["postgres"]["command"]))
        self.settings = Settings(
            data_dir=folder,
            kafka_servers=f"{LOOPBACK}:{port}",
            database_url=self._postgres.get_connection_url(),
        )

    def kafka_files(self):
        return self._kafka.exec(["sh", "-c", f"cat {KAFKA_DATA}/test_*/*.log"]).output

    def logs(self):
        return b"".join([*self._kafka.get_logs(), *self._postgres.get_logs()])


def broker_variables(port):
    """kafka.properties, as Apache's image takes it."""
    template = Template(Path(local.__file__).with_name("kafka.properties").read_text())
    controller = f"{LOOPBACK}:9093"
    text = template.substitute(broker=f"{LOOPBACK}:{port}", controller=controller, data=KAFKA_DATA)
    properties = dict(line.split("=", 1) for line in text.splitlines() if line[:1].isalpha())
    properties["listeners"] = f"PLAINTEXT://:{port},CONTROLLER://{controller}"
    return {f"KAFKA_{key.upper().replace('.', '_')}": value for key, value in properties.items()}


@contextmanager
def running_servers(folder):
    with ExitStack() as cleanup:
        yield (ContainerServers if docker_runs() else LocalServers)(cleanup, folder)
