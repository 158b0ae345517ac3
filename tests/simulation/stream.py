"""Kafka, the stream processor and its timer. The rules are the production ones."""

from lastword.schemas.commands import Command, MeetingStatus
from lastword.schemas.events import Tick
from lastword.streams.meeting import decide
from tests.simulation import workers
from tests.simulation.clock import MINUTE, SECOND
from tests.simulation.faults import Fault, Part

TICK_REPEAT_MS = 5 * SECOND


class Stream:
    def __init__(self, world):
        self._world, self._clock, self._faults = world, world.clock, world.faults
        self.log = []
        self.decisions = []  # For each event in the log: when, the row, and the messages.
        self.errors = []
        self._alarm_ms = None
        self._catching_up = False

    @property
    def row(self):
        return self.decisions[-1][1] if self.decisions else None

    def publish(self, event):
        """Whether it arrived once, and at once."""
        delays_ms = self._delays_ms(event)
        for delay_ms in delays_ms:
            if delay_ms:
                self._clock.start(self._append_later(event), delay_ms)
            else:
                self.append(event)
        return delays_ms == [0]

    def publish_in_order(self, event):
        """The outbox neither loses nor reorders, but it may repeat itself."""
        self.append(event)
        if self._faults.strikes(Fault.MESSAGE_DOUBLED, event):
            self._clock.start(self._append_later(event), self._faults.span_ms(1, MINUTE))

    def append(self, event):
        self.log.append(event)
        if self._catching_up:
            return
        if self._faults.down_ms(Part.AGENT):
            self._catching_up = True
            self._clock.start(self._catch_up())
        else:
            self._decide_all()

    def _delays_ms(self, message):
        strikes, span_ms = self._faults.strikes, self._faults.span_ms
        if strikes(Fault.MESSAGE_LOST, message):
            return []
        first_ms = span_ms(10, 20 * MINUTE) if strikes(Fault.MESSAGE_LATE, message) else 0
        if strikes(Fault.MESSAGE_DOUBLED, message):
            return [first_ms, span_ms(10, 20 * MINUTE)]
        return [first_ms]

    def _append_later(self, event):
        yield from self._faults.outwait(Part.KAFKA)
        self.append(event)

    def _catch_up(self):
        yield from self._faults.outwait(Part.AGENT, Part.KAFKA)
        self._catching_up = False
        self._decide_all()

    def _decide_all(self):
        while len(self.decisions) < len(self.log):
            event = self.log[len(self.decisions)]
            row, messages = self._decide(event)
            if self._faults.strikes(Fault.AGENT_DIES, event):  # Before it has saved the row.
                row, messages = self._decide(event)
            self.decisions.append((self._clock.now_ms, row, messages))
        self._set_alarm()

    def _decide(self, event):
        try:
            row, messages = decide(self.row, event, self._world.policy)
        except Exception as error:
            self.errors.append(error)
            return self.row, []
        for message in messages:
            if isinstance(message, Command):
                for delay_ms in self._delays_ms(message):
                    self._clock.start(workers.work(self._world, message), delay_ms)
            elif isinstance(message, MeetingStatus):
                self._clock.start(self._copy_status(message))
        return row, messages

    def _copy_status(self, status):
        yield from self._faults.outwait(Part.WORKERS, Part.DATABASE)
        self._world.storage.set_status(status)

    def _set_alarm(self, soonest_ms=0):
        if self.row is None or self.row.wake_at_ms is None:
            return
        at_ms = max(self.row.wake_at_ms, self._clock.now_ms + soonest_ms)
        if self._alarm_ms is None or at_ms < self._alarm_ms:
            self._alarm_ms = at_ms
            self._clock.start(self._ring(at_ms), at_ms - self._clock.now_ms + 100)

    def _ring(self, at_ms):
        yield from self._faults.outwait(Part.AGENT, Part.KAFKA)
        if at_ms != self._alarm_ms:
            return
        self._alarm_ms = None
        if due := (self.row.wake_at_ms or float("inf")) <= self._clock.now_ms:
            self.publish(self._world.event(Tick))
        self._set_alarm(TICK_REPEAT_MS if due else 0)
