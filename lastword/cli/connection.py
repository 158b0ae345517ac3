"""The server that a command talks to: LASTWORD_URL, else the running stack, else one of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from lastword.cli import stack
from lastword.cli.client import Client
from lastword.cli.errors import Problem
from lastword.cli.run import Role
from lastword.cli.stack.signals import stop_signals_interrupt
from lastword.cli.terminal import say, stage
from lastword.cli.up import prepare_recogniser
from lastword.schemas.settings import Settings


@dataclass
class Connection:
    client: Client
    own_stack: bool = False
    erased: list[str] = field(default_factory=list)  # Meetings whose audio may not outlast it.


@contextmanager
def connect(settings: Settings, *, to_transcribe: bool = False) -> Iterator[Connection]:
    @cache  # Each reason is given once.
    def on_wait(reason: str) -> None:
        say(f"{reason} Trying again.")

    with stop_signals_interrupt(), ExitStack() as cleanup:
        if settings.url:
            token = settings.token and settings.token.get_secret_value()
            yield Connection(
                cleanup.enter_context(Client(settings.url, token or None, on_wait=on_wait))
            )
            return
        erased: list[str] = []
        with ExitStack() as turn:
            turn.enter_context(_turn_at_data_folder(settings.data_dir))
            address = running = stack.running_stack(settings)
            if not address:
                cleanup.enter_context(turn.pop_all())
                cleanup.callback(_purge, settings, erased)
                address = cleanup.enter_context(_own_stack(settings, to_transcribe))
        with Client(address.url, address.token, local=True, on_wait=on_wait) as client:
            yield Connection(client, not running, erased)


@contextmanager
def _own_stack(settings: Settings, to_transcribe: bool) -> Iterator[stack.Address]:
    if to_transcribe:
        prepare_recogniser(settings)
    with ExitStack() as running:
        with stage("Starting"):
            roles = stack.ALL_ROLES if to_transcribe else [Role.GATEWAY]
            own = running.enter_context(stack.Stack(settings, roles))
            if to_transcribe:
                own.wait_until_ready()
            else:
                own.wait_until_listening()
        try:
            yield own.address
        finally:
            with stage("Stopping"):
                running.close()


def _purge(settings: Settings, erased: list[str]) -> None:
    """The stack has stopped, perhaps before its deleter got to these meetings."""
    from lastword.storage.objects import open_store

    for meeting_id in erased:
        open_store(settings).purge(f"{meeting_id}/")


@contextmanager
def _turn_at_data_folder(data_dir: Path) -> Iterator[None]:
    """Commands take turns, because one that borrowed another's stack would see it stop midway."""
    lock = FileLock(data_dir / "transcribe.lock")
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            with stage("Waiting for another job"):
                lock.acquire()
    except OSError as error:
        raise Problem(f"Cannot use {data_dir} ({error.strerror}): set LASTWORD_DATA_DIR.") from None
    try:
        yield
    finally:
        lock.release()
