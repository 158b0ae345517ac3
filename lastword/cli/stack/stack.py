"""Starts the servers and the roles in order, and drains them in the opposite order."""

import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import httpx
from pydantic import AnyUrl, SecretStr

from lastword.cli.run import Role
from lastword.cli.settings_errors import variable
from lastword.cli.stack.child import Program
from lastword.cli.stack.errors import StackError
from lastword.cli.stack.folder import Address, Announcement, DataFolder
from lastword.cli.stack.identity import Identity
from lastword.cli.stack.kafka import Kafka
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.cli.stack.postgres import Postgres
from lastword.cli.stack.progress import console
from lastword.cli.stack.services import with_fix
from lastword.cli.stack.signals import stop_signals_interrupt
from lastword.cli.stack.supervisor import Supervisor
from lastword.schemas.settings import Settings
from lastword.storage.errors import Unavailable
from lastword.storage.setup import prepare

ALL_ROLES: tuple[str, ...] = tuple(role.value for role in Role)

# Nothing new comes in; the jobs in hand finish; then the servers that they needed go.
_DRAIN_ORDER = ({Role.GATEWAY}, set(Role) - {Role.GATEWAY}, {Kafka.name, Postgres.name})
_JOB_WAIT_S = 60
_SERVER_WAIT_S = 300
_READY_WAIT_S = 900
_EXPLAIN_EVERY_S = 60


class Stack:
    """Entering starts everything; leaving drains it. With no roles it is just the two servers."""

    settings: Settings
    environment: dict[str, str]
    address: Address

    def __init__(self, settings: Settings, roles: Iterable[str] = ALL_ROLES) -> None:
        # Children have working folders of their own.
        paths = {name: getattr(settings, name).resolve() for name in ("data_dir", "cache_dir")}
        self.settings = settings.model_copy(update=paths)
        self._roles = tuple(roles)
        self._folder = DataFolder(self.settings.data_dir)
        self._supervisor = Supervisor(self._folder.logs, self._folder.run)

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:
                self._start(cleanup)
            except Unavailable as error:
                raise StackError(with_fix(error)) from error
            except OSError as error:
                raise StackError(
                    f"Cannot start: {error}. Check that LASTWORD_DATA_DIR and LASTWORD_CACHE_DIR "
                    "are folders that you can write to, on a disk with room."
                ) from error
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start_role(self, role: str) -> None:
        # -P: a folder named like a module, where the user happens to be, must not be imported.
        command = [sys.executable, "-P", "-m", "lastword", "run", *Role(role).arguments]
        self._supervisor.start(Program(role, command, self.environment, stop_wait_s=_JOB_WAIT_S))

    def wait_until_ready(self) -> None:
        """Until a meeting can be recorded and transcribed."""
        self._wait_for_gateway("/readyz")

    def wait_until_listening(self) -> None:
        self._wait_for_gateway("/healthz")

    def pid(self, name: str) -> int:
        return self._supervisor.pid(name)

    def _start(self, cleanup: ExitStack) -> None:
        cleanup.enter_context(stop_signals_interrupt())
        cleanup.enter_context(self._folder.claimed())
        self._supervisor.begin()
        ports = cleanup.enter_context(Ports(self.settings.cache_dir))
        cleanup.callback(self._supervisor.drain, _DRAIN_ORDER)

        servers = self._resolve_settings(ports)
        self.environment = {**os.environ, **_as_variables(self.settings)}
        announcement = Announcement(
            owner=Identity.of(os.getpid()),
            url=self.address.url,
            token=self.address.token,
            kafka_servers=self.environment["LASTWORD_KAFKA_SERVERS"],
            database_url=self.environment["LASTWORD_DATABASE_URL"],
            kafka_prefix=self.settings.kafka_prefix,
        )
        cleanup.enter_context(self._folder.announced(announcement))

        for server in servers:
            server.start(self._supervisor)
        for server in servers:
            self._supervisor.wait_until(server.is_ready, server.name, _SERVER_WAIT_S)
        prepare(self.settings)
        for role in self._roles:
            self.start_role(role)

    def _resolve_settings(self, ports: Ports) -> list[Kafka | Postgres]:
        """Fills in what the user left open. Returns the servers that this stack must run."""
        given = self.settings
        token = given.token or SecretStr(self._folder.secret("token"))
        port = ports.for_gateway(given)
        resolved: dict[str, object] = {"token": token, "port": port}
        servers: list[Kafka | Postgres] = []
        if not given.kafka_servers:
            servers.append(kafka := Kafka(self._folder, given.cache_dir, ports))
            resolved["kafka_servers"] = kafka.servers
        if not given.database_url:
            servers.append(postgres := Postgres(self._folder, given.cache_dir, ports))
            resolved["database_url"] = SecretStr(postgres.url)
        self.settings = given.model_copy(update=resolved)
        host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(given.host, given.host)
        url = httpx.URL(scheme="http", host=host, port=port)
        self.address = Address(str(url), token.get_secret_value())
        return servers

    def _wait_for_gateway(self, path: str) -> None:
        explain_at_s = time.monotonic() + _EXPLAIN_EVERY_S

        def answers(client: httpx.Client) -> bool:
            nonlocal explain_at_s
            try:
                answer = client.get(path)
            except httpx.TransportError:
                return False
            if not answer.is_success and time.monotonic() > explain_at_s:
                explain_at_s += _EXPLAIN_EVERY_S
                console.print(f"Not ready yet: {answer.text} See {self._folder.logs}")
            return answer.is_success

        # A proxy from the environment could not reach our loopback.
        with httpx.Client(base_url=self.address.url, trust_env=False, timeout=10) as client:
            self._supervisor.wait_until(lambda: answers(client), Role.GATEWAY, _READY_WAIT_S)


def _as_variables(settings: Settings) -> dict[str, str]:
    return {variable(name): _as_text(value) for name, value in settings}


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""  # Read as unset, and hides whatever the environment had.
        case SecretStr():
            return value.get_secret_value()
        case str() | Path() | AnyUrl():
            return str(value)
        case _:
            return json.dumps(value)
