"""What a job tells its worker, and how the worker asks it to pause or stop."""

import time
from collections.abc import Callable

from lastword.schemas.commands import Command
from lastword.schemas.events import JobReturned, JobRunning
from lastword.schemas.vocabulary import Service


class HandBack(Exception):
    """Ends a job unfinished and at no cost. The rules send it again."""


class Progress:
    """A job calls this after each step. It may be kept waiting there, so it must hold no lock."""

    def __init__(
        self, command: Command, give_way: Callable[["Progress"], None] = lambda _: None
    ) -> None:
        self.command = command
        self.recalled = False
        """Makes the job stop at its next step."""
        self.waiting_for: Service | None = None
        self._give_way = give_way
        self._last_step: float | None = time.monotonic()

    def __call__(self, waiting_for: Service | None = None) -> None:
        self.waiting_for = waiting_for
        if waiting_for is None:
            self._last_step = None  # Giving way is not a stall.
            self._give_way(self)
        self._last_step = time.monotonic()
        if self.recalled:
            raise HandBack

    def report(self) -> JobRunning:
        last_step = self._last_step
        return JobRunning(
            meeting_id=self.command.meeting_id,
            job=self.command.job,
            attempt=self.command.attempt,
            stalled_ms=0 if last_step is None else round((time.monotonic() - last_step) * 1000),
            waiting_for=self.waiting_for,
        )

    def returned(self) -> JobReturned:
        command = self.command
        return JobReturned(meeting_id=command.meeting_id, job=command.job, attempt=command.attempt)
