"""One child process: how it is started, logged and stopped."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lastword.cli.logs import readable
from lastword.cli.stack.errors import StackError

MAX_LOG_BYTES = 5 * 1024**2
_STEADY_AFTER_S = 60
_MAX_BACKOFF_S = 4  # With its start, and a dead worker's 20 s, work must resume within 30 s.
# A program starts only once it is on record. If the supervisor is killed before then, the pipe
# closes and it never does, so there is no orphan that the next supervisor cannot find.
_ONCE_TOLD = ("/bin/sh", "-c", 'read -r go && exec "$@"', "sh")


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    environment: Mapping[str, str]
    folder: Path | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    stop_wait_s: float = 30
    before_start: Callable[[], None] = lambda: None


class Child:
    """A program's current process, and its history of dying."""

    def __init__(self, program: Program, logs: Path, record: Callable[["Child"], None]) -> None:
        self.program = program
        self._record = record
        self.log = logs / f"{program.name}.log"
        self.deaths_in_a_row = 0
        self.restart_at_s: float | None = None
        self.start()

    def start(self) -> None:
        self.program.before_start()
        # A file rather than a pipe, so that no child ever blocks on the supervisor or dies with it.
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*_ONCE_TOLD, *self.program.command],
                env=self.program.environment,
                cwd=self.program.folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                umask=0o077,
                start_new_session=True,  # The terminal's Ctrl-C must not reach all at once.
            )
        self._started_s = time.monotonic()
        self.restart_at_s = None
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as go:
            with suppress(OSError):  # On a full disk, running matters more than being found.
                self._record(self)
            go.write(b"\n")

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def schedule_restart(self) -> None:
        now_s = time.monotonic()
        if now_s - self._started_s > _STEADY_AFTER_S:
            self.deaths_in_a_row = 0
        self.restart_at_s = now_s + min(2**self.deaths_in_a_row - 1, _MAX_BACKOFF_S)
        self.deaths_in_a_row += 1

    def kill(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def trim_log(self) -> None:
        if self.log.exists() and self.log.stat().st_size > MAX_LOG_BYTES:
            shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
            os.truncate(self.log, 0)

    def failure(self, what_happened: str) -> StackError:
        lines = self.log.read_text(errors="replace").splitlines()
        # Indented lines are stack frames, in both Python and Java.
        last_lines = [readable(line)[:300] for line in lines if line[:1].strip()][-3:]
        return StackError(
            f"{self.program.name} {what_happened}. "
            f"See {self.log}, which ends: {' | '.join(last_lines)}"
        )
