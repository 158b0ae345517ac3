"""The worker loop, and all that can befall it. There is always another worker."""

from lastword.schemas import events
from lastword.schemas.commands import EmbedVoices
from lastword.schemas.vocabulary import Service
from tests.simulation import jobs
from tests.simulation.clock import HOUR, MINUTE, SECOND
from tests.simulation.faults import Fault, Part
from tests.simulation.truth import CutOff, Harm

HAND_BACK_MS = MINUTE
SERVICES = {
    Part.DATABASE: Service.DATABASE,
    Part.STORE: Service.OBJECT_STORE,
    Part.RECOGNISER: Service.RECOGNISER,
}


def work(world, command):
    faults = world.faults
    yield faults.span_ms(SECOND, HOUR) if faults.strikes(Fault.LONG_QUEUE, command) else 5
    yield from faults.outwait(Part.WORKERS, Part.KAFKA)
    worker = Worker(world, command)
    worker.beat()
    if result := (yield from worker.attempt()):
        yield from worker.reach_kafka()
        worker.tell(result)
    elif world.truth.given_up_at_ms <= world.clock.now_ms:  # It drops a job that nobody wants.
        world.truth.harm(command, Harm.SILENCE)


class Worker:
    def __init__(self, world, command):
        self.world, self.command = world, command
        self.waited = False
        self._cut_off = None

    def attempt(self):
        world, command = self.world, self.command
        job, needs = jobs.JOBS[type(command)]
        waited_ms = 0
        while away := next((part for part in needs if world.faults.down_ms(part)), None):
            if waited_ms >= HAND_BACK_MS:
                return self.report(events.JobReturned)
            self.waited = True
            yield from self.spend(self._beat_ms, waiting_for=SERVICES[away])
            waited_ms += self._beat_ms

        match self._fate():
            case Fault.WORKER_DIES:
                if world.rng.random() < 0.5:  # With its result stored, and nobody told.
                    yield from job(self)
                world.truth.harm(command, Harm.SILENCE)
            case Fault.JOB_HANGS:
                yield from self.spend(world.policy.overdue_ms, stalled=True)
                yield from self.reach_kafka()
                world.truth.harm(command, Harm.HANG)
                return self._running(stalled_ms=world.policy.overdue_ms)
            case Fault.JOB_RAISES:
                yield from self.busy()
                world.truth.harm(command, Harm.ERROR)
                return self.report(events.JobFailed, error="Error")
            case _:
                return (yield from job(self))
        return None

    def _fate(self):
        """A job that is poison meets the same fate at every attempt, until the faults stop."""
        world, job = self.world, self.command.job
        if job in world.poison and world.clock.now_ms < world.faults.over_at_ms:
            world.note((world.poison[job], self.command))
            return world.poison[job]
        for fault in (Fault.WORKER_DIES, Fault.JOB_HANGS, Fault.JOB_RAISES):
            if world.faults.strikes(fault, self.command):
                if world.rng.random() < 0.3 and not job.startswith(("delete", "erase")):
                    world.poison[job] = fault
                return fault
        return None

    def busy(self):
        slow = self.world.faults.strikes(Fault.SLOW_JOB, self.command)
        longest_ms = 2 * self.world.policy.overdue_ms if slow else 8 * SECOND
        yield from self.spend(self.world.faults.span_ms(longest_ms // 100, longest_ms))

    def spend(self, total_ms, stalled=False, waiting_for=None):
        for spent_ms in range(self._beat_ms, total_ms + 1, self._beat_ms):
            yield self._beat_ms
            yield from self.reach_kafka()
            if not stalled or spent_ms < total_ms:
                self.beat(spent_ms if stalled else 0, waiting_for)
        yield total_ms % self._beat_ms

    @property
    def _beat_ms(self):
        return self.world.policy.dead_worker_ms // 4

    def beat(self, stalled_ms=0, waiting_for=None):
        if not isinstance(self.command, EmbedVoices):  # The rules ignore these, so save the time.
            self.tell(self._running(stalled_ms, waiting_for))

    def _running(self, stalled_ms, waiting_for=None):
        return self.report(events.JobRunning, stalled_ms=stalled_ms, waiting_for=waiting_for)

    def report(self, kind, **fields):
        return self.world.event(kind, job=self.command.job, attempt=self.command.attempt, **fields)

    def reach_kafka(self):
        if self.world.faults.down_ms(Part.KAFKA):
            if self._cut_off is None:
                self._cut_off = CutOff(self.command.attempt, len(self.world.stream.log))
                self.world.truth.cut_off[self.command.job].append(self._cut_off)
            yield from self.world.faults.outwait(Part.KAFKA)

    def tell(self, event):
        if self._cut_off and isinstance(event, events.JobReport):
            self._cut_off.until_offset, self._cut_off = len(self.world.stream.log), None
        if not self.world.stream.publish(event):  # Nobody can tell that from a dead worker.
            self.world.truth.harm(self.command, Harm.SILENCE)
