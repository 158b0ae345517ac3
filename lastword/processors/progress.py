"""What a job tells its worker, and how the worker asks it to stop."""

import time

from lastword.schemas.commands import Command
from lastword.schemas.events import JobRunning
from lastword.schemas.vocabulary import Service


class HandBack(Exception):
    """Ends a job unfinished and at no cost. The rules send it again."""


class Progress:
    """A job calls this after each step."""

    def __init__(self, command: Command) -> None:
        self.command = command
        self._recalled = False
        self._last_step = time.monotonic()
        self.waiting_for: Service | None = None

    def __call__(self, waiting_for: Service | None = None) -> None:
        if self._recalled:
            raise HandBack
        self._last_step, self.waiting_for = time.monotonic(), waiting_for

    def recall(self) -> None:
        """Make the job stop at its next step."""
        self._recalled = True

    def report(self) -> JobRunning:
        return JobRunning(
            meeting_id=self.command.meeting_id,
            job=self.command.job,
            attempt=self.command.attempt,
            stalled_ms=round((time.monotonic() - self._last_step) * 1000),
            waiting_for=self.waiting_for,
        )
