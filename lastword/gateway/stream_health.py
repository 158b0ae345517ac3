"""Whether the stream processor does its work, as seen from outside it."""

import math
import threading
from collections.abc import Collection

from lastword.schemas.settings import Settings
from lastword.schemas.topics import QUEUES, Group
from lastword.storage import lag
from lastword.storage.errors import Unavailable

STALLED = "The stream processor has events waiting, and takes none."
CRASHING = "The stream processor keeps restarting."

LOOKS = 4  # In each `stall_s`. It is called stalled one look before it would end itself.
STEADY_S = 20  # A dead member stays in its group for 6 of these.
SHORT_LIVES = 3


class StreamHealth:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stalled = False
        self._joined_at_s: dict[str, float] = {}
        self._short_lives = 0

    @property
    def problem(self) -> str | None:
        if self._short_lives >= SHORT_LIVES:
            return CRASHING
        return STALLED if self._stalled else None

    def see_members(self, members: Collection[str], now_s: float) -> None:
        """A crash loop with no events waiting shows only as members that come and go."""
        self._short_lives += sum(
            member not in members and now_s - joined_at_s < STEADY_S
            for member, joined_at_s in self._joined_at_s.items()
        )
        self._joined_at_s = {member: self._joined_at_s.get(member, now_s) for member in members}
        if now_s - min(self._joined_at_s.values(), default=math.inf) >= STEADY_S:
            self._short_lives = 0

    def watch_offsets(self, stop: threading.Event) -> None:
        standstill, pause_s = lag.Standstill(), self._settings.stall_s / LOOKS
        # Good news is looked for more often, so that readiness returns with the work.
        while not stop.wait(min(pause_s, 2) if self._stalled else pause_s):
            try:
                now = lag.positions(self._settings, Group.STREAM, QUEUES[Group.STREAM])
            except Unavailable:
                now = {}
            self._stalled = standstill.look(now, now.keys()) >= LOOKS - 1
