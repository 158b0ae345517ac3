"""Simulated time. A process is a generator that yields how many milliseconds it sleeps."""

from heapq import heappop, heappush
from itertools import count

SECOND, MINUTE, HOUR, DAY = 1_000, 60_000, 3_600_000, 86_400_000
START_MS = 1_800_000_000_000


class Clock:
    def __init__(self):
        self.now_ms = START_MS
        self._sleepers, self._order = [], count()

    def start(self, process, after_ms=0):
        heappush(self._sleepers, (self.now_ms + after_ms, next(self._order), process))

    def run(self, max_steps):
        """Whether everything came to a stop."""
        for _ in range(max_steps):
            if not self._sleepers:
                return True
            self.now_ms, _, process = heappop(self._sleepers)
            if (sleep_ms := next(process, None)) is not None:
                self.start(process, sleep_ms)
        return False
