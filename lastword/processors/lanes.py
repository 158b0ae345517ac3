"""Which of a worker's jobs may start, and which must pause. Each topic is a lane."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from lastword.processors.progress import Progress
from lastword.schemas.commands import Command
from lastword.schemas.topics import Topic

# How long, in all, a job pauses for those in more urgent lanes. Other topics' jobs never do.
PATIENCE_S = {
    Topic.WINDOW_TRANSCRIBE: 10.0,  # So meetings that end together cannot starve those that go on.
    Topic.UPLOAD_TRANSCRIBE: inf,
    Topic.VOICE_EMBED: inf,
}


def runs_alone(command: Command) -> bool:
    """If its last attempt killed a worker, the jobs that died with it must not do so again."""
    return command.attempt > 0


@dataclass
class _Place:
    lane: int
    patience_s: float


class Lanes:
    def __init__(self, topics: Sequence[Topic], width: int) -> None:
        """`topics` are in order of urgency, and each has room for `width` jobs."""
        self._topics, self._width = topics, width
        self._places: dict[Progress, _Place] = {}
        self._changed = threading.Condition()

    def in_hand(self) -> list[Progress]:
        with self._changed:
            return list(self._places)

    def enter(self, topic: Topic, command: Command) -> Progress | None:
        """None if there is no room for it yet."""
        lane = self._topics.index(topic)
        with self._changed:
            commands = [command, *(job.command for job in self._places)]
            if self._places and any(map(runs_alone, commands)):
                return None
            if sum(place.lane == lane for place in self._places.values()) >= self._width:
                return None
            job = Progress(command, self._give_way)
            self._places[job] = _Place(lane, PATIENCE_S.get(topic, 0))
            return job

    def leave(self, job: Progress) -> None:
        with self._changed:
            del self._places[job]
            self._changed.notify_all()

    def recall(self) -> None:
        """Make every job stop at its next step, or at once if it is paused."""
        with self._changed:
            for job in self._places:
                job.recalled = True
            self._changed.notify_all()

    def _give_way(self, job: Progress) -> None:
        with self._changed:
            own, since_s = self._places[job], time.monotonic()
            self._changed.wait_for(
                lambda: job.recalled or all(it.lane >= own.lane for it in self._places.values()),
                None if own.patience_s == inf else own.patience_s,
            )
            own.patience_s -= time.monotonic() - since_s
