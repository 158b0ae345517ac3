"""Keeps child processes running, and stops them in order."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from lastword.cli.stack.child import Child, Program
from lastword.cli.stack.folder import write_private
from lastword.cli.stack.identity import Identity
from lastword.cli.stack.progress import console

_CHECK_EVERY_S = 0.25
_DEATHS_BEFORE_GIVING_UP = 3
_ORPHAN_WAIT_S = 5


class _Record(BaseModel):
    identity: Identity
    stop_signal: signal.Signals


class Supervisor:
    def __init__(self, logs: Path, records: Path) -> None:
        self._logs = logs
        self._records = records
        self._children: dict[str, Child] = {}
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="supervisor", daemon=True)

    def begin(self) -> None:
        self._end_orphans()
        self._watcher.start()

    def start(self, program: Program) -> None:
        with self._lock:
            self._children[program.name] = Child(program, self._logs, self._record)

    def run_once(self, program: Program) -> None:
        """Runs a set-up step to its end."""
        child = Child(program, self._logs, self._record)
        try:
            if child.process.wait():
                raise child.failure("could not be set up")
        finally:
            child.kill()

    def pid(self, name: str) -> int:
        return self._children[name].process.pid

    def wait_until(self, ready: Callable[[], bool], name: str, timeout_s: float) -> None:
        """Waits for the named child to be ready. Gives up early if any child keeps dying."""
        deadline_s = time.monotonic() + timeout_s
        while not ready():
            for child in self._children.values():
                if child.deaths_in_a_row >= _DEATHS_BEFORE_GIVING_UP and not child.alive:
                    raise child.failure("keeps stopping")
            if time.monotonic() > deadline_s:
                raise self._children[name].failure(f"was not ready after {timeout_s:.0f} s")
            time.sleep(0.1)

    def drain(self, stages: Iterable[Iterable[str]]) -> None:
        """Asks each stage to stop, and waits for it before the next. Ctrl-C cuts this short."""
        self._stopping.set()
        try:
            with self._lock:
                for names in stages:
                    _stop([self._children[name] for name in names if name in self._children])
        finally:
            self._abort()

    def _abort(self) -> None:
        for child in self._children.values():
            child.kill()
        for path in self._records.glob("*.pid"):
            path.unlink()

    def _watch(self) -> None:
        while not self._stopping.wait(_CHECK_EVERY_S):
            with self._lock:
                for child in self._children.values():
                    # A full disk or a closed terminal must not end the supervision.
                    with suppress(OSError):
                        self._revive(child)
                        child.trim_log()

    def _revive(self, child: Child) -> None:
        if child.alive or self._stopping.is_set():
            return
        if child.restart_at_s is None:
            child.schedule_restart()
            status = child.process.returncode
            console.print(f"{child.program.name} stopped ({status}); restarting. See {child.log}")
        elif time.monotonic() >= child.restart_at_s:
            child.start()

    def _record(self, child: Child) -> None:
        identity = Identity.of(child.process.pid)
        record = _Record(identity=identity, stop_signal=child.program.stop_signal)
        write_private(self._records / f"{child.program.name}.pid", record.model_dump_json())

    def _end_orphans(self) -> None:
        """Ends the children of an earlier supervisor that was killed outright."""
        records = [_Record.model_validate_json(p.read_bytes()) for p in self._records.glob("*.pid")]
        for record in records:
            _signal(record.identity, record.stop_signal)
        deadline_s = time.monotonic() + _ORPHAN_WAIT_S
        while orphans := [record.identity for record in records if record.identity.process()]:
            if time.monotonic() > deadline_s:
                for orphan in orphans:
                    _signal(orphan, signal.SIGKILL)
            time.sleep(0.1)


def _signal(identity: Identity, number: signal.Signals) -> None:
    if process := identity.process():
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _stop(children: list[Child]) -> None:
    asked_s = time.monotonic()
    for child in children:
        child.process.send_signal(child.program.stop_signal)
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(asked_s + child.program.stop_wait_s - time.monotonic())
        child.kill()
