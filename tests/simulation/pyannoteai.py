"""The hosted diarizer. It may take any time, or for ever, and its webhook may be lost."""

from lastword.schemas.events import DiarizationAnswered
from tests.simulation.clock import HOUR, SECOND
from tests.simulation.faults import Part


class PyannoteAI:
    def __init__(self, world):
        self._world = world
        self._submitted_at_ms = {}
        self._finished = set()

    def submit(self, job):
        if job not in self._submitted_at_ms:
            self._submitted_at_ms[job] = self._world.clock.now_ms
            self._world.clock.start(self._work(job))

    def is_settled(self, job):
        """It has finished, or has had its time."""
        world = self._world
        waited_ms = world.clock.now_ms - self._submitted_at_ms[job]
        return job in self._finished or waited_ms >= world.policy.hosted_wait_ms

    def _work(self, job):
        world = self._world
        yield world.faults.span_ms(SECOND // 10, HOUR)
        self._finished.add(job)
        if world.rng.random() < 0.8 and not world.faults.down_ms(Part.DATABASE):
            world.gateway.announce(DiarizationAnswered, submission=job)
