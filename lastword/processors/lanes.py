"""Which of a worker's jobs may start, and which must pause. Each topic is a lane."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from lastword.processors.progress import Progress
from lastword.schemas.commands import Command
from lastword.schemas.topics import Topic

# These topics' jobs pause for any in a more urgent lane, but only for so long in all: meetings that
# end together must not starve those that go on, nor one live window leave a large GPU idle.
GIVE_WAY = frozenset({Topic.WINDOW_TRANSCRIBE, Topic.UPLOAD_TRANSCRIBE, Topic.VOICE_EMBED})
PATIENCE_S = 10.0
# These also pause, without limit, while more urgent jobs have as many places as a lane is wide.
CAN_WAIT = GIVE_WAY - {Topic.WINDOW_TRANSCRIBE}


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
            self._places[job] = _Place(lane, PATIENCE_S if topic in GIVE_WAY else 0)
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
        def ahead() -> int:
            return 0 if job.recalled else sum(it.lane < own.lane for it in self._places.values())

        with self._changed:
            own, since_s = self._places[job], time.monotonic()
            self._changed.wait_for(lambda: not ahead(), own.patience_s)
            own.patience_s -= time.monotonic() - since_s
            if self._topics[own.lane] in CAN_WAIT:
                self._changed.wait_for(lambda: ahead() < self._width)
