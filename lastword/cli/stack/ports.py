"""Chooses ports, and keeps other stacks off them until their servers have bound them."""

import random
import socket
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from lastword.cli.stack.errors import StackError
from lastword.schemas.settings import Settings

LOOPBACK = "127.0.0.1"

# Below the range that systems give to outgoing connections, one of which could otherwise take a
# server's port while it restarts.
_FREE_RANGE = range(20_000, 32_768)


class Ports(ExitStack):
    """Its reservations last until it is closed."""

    def __init__(self, cache_dir: Path) -> None:
        super().__init__()
        self._locks = cache_dir / "ports"

    def any_free(self, host: str = LOOPBACK) -> int:
        for port in random.SystemRandom().sample(_FREE_RANGE, 100):
            if not (refusal := self._reserve(host, port)):
                return port
        raise StackError(f"Cannot listen on {host} ({refusal}). Check LASTWORD_HOST.")

    def for_gateway(self, settings: Settings) -> int:
        """The port that was asked for. The default one gives way if it is taken."""
        if settings.port:
            if not (refusal := self._reserve(settings.host, settings.port)):
                return settings.port
            if "port" in settings.model_fields_set:
                raise StackError(
                    f"Cannot listen on {settings.host}:{settings.port} ({refusal}). "
                    "Choose another port with --port."
                )
        return self.any_free(settings.host)

    def _reserve(self, host: str, port: int) -> str | None:
        """Why the port cannot be had, if it cannot."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
        except OSError as error:
            return error.strerror
        self._locks.mkdir(parents=True, exist_ok=True)
        lock = self._locks / str(port)
        try:
            self.enter_context(FileLock(lock, thread_local=False, blocking=False))
        except TimeoutError:
            return "another Lastword is using it"
        self.callback(lock.unlink, missing_ok=True)
        return None
