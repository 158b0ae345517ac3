"""A private PostgreSQL server."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from lastword.cli.stack.child import Program
from lastword.cli.stack.folder import DataFolder, drafted
from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.cli.stack.programs import fetch_postgres
from lastword.cli.stack.supervisor import Supervisor
from lastword.cli.stack.unprivileged import account_for

_USER = "lastword"
_LOCALE = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
_OPTIONS = (
    f"--listen_addresses={LOOPBACK}",
    "--unix_socket_directories=",  # A socket's path is limited to about 100 bytes.
    "--shared_buffers=32MB",
    "--timezone=UTC",
    "--jit=off",
    # An error's text can quote the value that caused it, so errors go only to the client.
    "--log_min_messages=log",
    "--log_min_error_statement=panic",
    "--log_error_verbosity=terse",
    "--log_statement=none",
    "--log_checkpoints=off",
)


def data_version(folder: DataFolder) -> int | None:
    """The major version that made this folder's database, if it has one."""
    path = folder.postgres / "data" / "PG_VERSION"
    return int(path.read_text()) if path.exists() else None


class Postgres:
    name = "postgres"

    def __init__(self, folder: DataFolder, cache_dir: Path, ports: Ports) -> None:
        self._folder = folder
        self._data = folder.postgres / "data"
        self._cache_dir = cache_dir
        self._port = ports.any_free()
        password = folder.secret(self.name)
        self.url = f"postgresql://{_USER}:{password}@{LOOPBACK}:{self._port}/postgres"

    def start(self, supervisor: Supervisor) -> None:
        programs = fetch_postgres(self._cache_dir, data_version(self._folder))
        account = account_for(programs / "postgres")

        def program(name: str, data: Path, *arguments: str) -> Program:
            account.give(data)
            return Program(
                self.name,
                [*account.launcher, programs / name, "-D", data, *arguments],
                {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
                self._folder.postgres,
                stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
                before_start=self._remove_stale_lock,
            )

        if not self._data.exists():
            with drafted(self._data) as draft:
                options = (
                    f"--username={_USER}",
                    f"--pwfile={self._folder.secret_path(self.name)}",
                    "--auth=scram-sha-256",
                    "--encoding=UTF8",
                    f"--locale={_LOCALE}",
                )
                supervisor.run_once(program("initdb", draft, *options))
        supervisor.start(program("postgres", self._data, f"--port={self._port}", *_OPTIONS))

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def _remove_stale_lock(self) -> None:
        """PostgreSQL trusts its lock file if any process has that id, even a zombie."""
        lock = self._data / "postmaster.pid"
        with suppress(OSError, ValueError, psutil.Error):
            holder = psutil.Process(int(lock.read_bytes().partition(b"\n")[0]))
            if self._data.samefile(holder.cwd()):
                return
        lock.unlink(missing_ok=True)
