"""What goes wrong for one meeting. Each gets its own few kinds, so that none drowns the others."""

from enum import StrEnum, auto

from tests.simulation.clock import DAY, HOUR, MINUTE, SECOND


class Fault(StrEnum):
    MESSAGE_LOST = auto()
    MESSAGE_LATE = auto()
    MESSAGE_DOUBLED = auto()
    CHUNK_LOST = auto()
    CHUNK_LATE = auto()
    GATEWAY_DIES = auto()
    AGENT_DIES = auto()
    LONG_QUEUE = auto()
    SLOW_JOB = auto()
    WORKER_DIES = auto()
    JOB_HANGS = auto()
    JOB_RAISES = auto()
    FAILOVER = auto()


class Part(StrEnum):
    KAFKA = auto()
    DATABASE = auto()
    STORE = auto()
    RECOGNISER = auto()
    MODEL = auto()
    AGENT = auto()
    WORKERS = auto()


# The parts that go away together, and for how long at most.
OUTAGES = [
    ([Part.KAFKA], 2 * MINUTE),
    ([Part.KAFKA], 3 * DAY),
    ([Part.DATABASE], 4 * MINUTE),
    ([Part.STORE], 4 * MINUTE),
    ([Part.RECOGNISER], 15 * MINUTE),
    ([Part.MODEL], HOUR),
    ([Part.AGENT], 3 * DAY),
    ([Part.WORKERS], 2 * HOUR),
    (list(Part), 7 * DAY),
]


class Faults:
    def __init__(self, rng, clock, note):
        self._rng, self._clock, self._note = rng, clock, note
        kinds = rng.sample(list(Fault), rng.randrange(6))
        self._rates = {kind: rng.choice((0.03, 0.1, 0.3)) for kind in kinds}
        self._outages = []
        self.over_at_ms = clock.now_ms

    def plan_outages(self, within_ms):
        """Some overlap, and some follow one another. Other faults go on for an hour after."""
        at_ms = self._clock.now_ms
        self.over_at_ms = max(self.over_at_ms, at_ms + HOUR)
        for _ in range(self._rng.choice((0, 0, 0, 1, 1, 2, 4))):
            parts, longest_ms = self._rng.choice(OUTAGES)
            at_ms += self.span_ms(100, within_ms)
            length_ms = self.span_ms(5 * SECOND, longest_ms)
            self._outages.append((at_ms, at_ms + length_ms, parts))
            self._note(f"outage of {', '.join(parts)} for {length_ms / SECOND:.0f} s", at_ms)
            self.over_at_ms = max(self.over_at_ms, at_ms + length_ms + HOUR)
            at_ms += self._rng.choice((0, length_ms))

    def span_ms(self, shortest_ms, longest_ms):
        """Seconds are as likely as hours."""
        return int(shortest_ms * (longest_ms / shortest_ms) ** self._rng.random())

    def strikes(self, fault, victim):
        if fault not in self._rates or self._clock.now_ms >= self.over_at_ms:
            return False
        if struck := self._rng.random() < self._rates[fault]:
            self._note((fault, victim))
        return struck

    def down_ms(self, *parts):
        """How much longer an outage of one of these lasts."""
        now_ms = self._clock.now_ms
        for start_ms, end_ms, down in self._outages:
            if start_ms <= now_ms < end_ms and any(part in down for part in parts):
                return end_ms - now_ms
        return 0

    def outwait(self, *parts):
        """Everyone takes a different time to reconnect."""
        while down_ms := self.down_ms(*parts):
            yield down_ms + self._rng.randrange(8 * SECOND)
