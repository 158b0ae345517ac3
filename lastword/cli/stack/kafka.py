"""A lone Apache Kafka broker that is its own KRaft controller."""

import os
import socket
import uuid
from collections.abc import Callable
from pathlib import Path
from string import Template

from lastword.cli.stack.child import Program
from lastword.cli.stack.folder import DataFolder, drafted
from lastword.cli.stack.jars import fetch_jars, pinned_jars
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.cli.stack.programs import fetch_java
from lastword.cli.stack.supervisor import Supervisor

_JAVA_OPTIONS = (
    # A few events a second need a quick start and little memory, not peak speed.
    "-Xms48m",
    "-Xmx384m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    # Kafka needs Log4j's API to be there, but logs through SLF4J, whose simplest back end will do.
    "-Dlog4j2.provider=org.apache.logging.log4j.simple.internal.SimpleProvider",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss",
)


def java_programs(name: str, folder: Path, cache_dir: Path) -> Callable[..., Program]:
    """Makes a program of one of Kafka's main classes and its arguments."""
    java, jars = fetch_java(cache_dir), fetch_jars(pinned_jars(), cache_dir)
    # Java decodes file names by the locale, and in the C locale cannot open Korean ones.
    environment = {"LC_ALL": "C.UTF-8", "CLASSPATH": os.pathsep.join(map(str, jars))}
    return lambda *arguments: Program(name, [java, *_JAVA_OPTIONS, *arguments], environment, folder)


class Kafka:
    name = "kafka"

    def __init__(self, folder: DataFolder, cache_dir: Path, ports: Ports) -> None:
        self._home = folder.kafka
        self._cache_dir = cache_dir
        self._port = ports.any_free()
        self._controller_port = ports.any_free()
        self.servers = f"{LOOPBACK}:{self._port}"

    def start(self, supervisor: Supervisor) -> None:
        program = java_programs(self.name, self._home, self._cache_dir)
        data = self._home / "data"
        if not data.exists():
            with drafted(data) as draft:
                options = ("--config", self._configure(draft), "--cluster-id", uuid.uuid4().hex)
                supervisor.run_once(program("kafka.tools.StorageTool", "format", *options))
        supervisor.start(program("kafka.Kafka", self._configure(data)))

    def is_ready(self) -> bool:
        """The broker opens its port only once it can serve."""
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self._port)) == 0

    def _configure(self, data: Path) -> str:
        """Paths are relative to the broker's folder, so that no name in them needs escaping."""
        template = Template(Path(__file__).with_name("kafka.properties").read_text())
        path = self._home / "server.properties"
        path.write_text(
            template.substitute(
                broker=self.servers,
                controller=f"{LOOPBACK}:{self._controller_port}",
                data=data.name,
            )
        )
        return path.name
