"""Decides a partition's events again, with the rules and the settings that decided them first."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lastword.cli.replay.log import Log, Record, Table
from lastword.schemas import events
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic
from lastword.streams.meeting import Meeting, Policy, PolicyApplied, RowRestored, decide
from lastword.streams.meeting.repairs import takes_over


@dataclass
class History:
    """All that is remembered of a meeting's events, however many there were."""

    kept: Meeting | None  # The table's row, once the stream processor has caught up.
    row: Meeting | None = None  # The row that the events give.
    whole: bool = False  # They go back to its creation or to a restored row.
    guessed: bool = False  # The settings that decided some of them are not on record.
    minutes_tried: int = -1  # The last request that a worker took up and this row had not sent.
    restorations: int = 0


@dataclass(frozen=True)
class Step:
    record: Record
    event: events.Event | None  # None if it was rejected.
    messages: list[Message]


class Partition:
    def __init__(self, log: Log, number: int, table: Table, meeting_id: str | None) -> None:
        self.histories: dict[str, History] = {}
        self._log, self._number, self._table, self._only = log, number, table, meeting_id
        self._committed = log.committed(number)
        self._next = 0
        self._today = Policy.of(log.services.settings)
        self._policies: list[PolicyApplied] = []
        if number in log.partitions(Topic.POLICIES):
            for record in log.read(Topic.POLICIES, number):
                with suppress(Undecodable):
                    self._note_policy(decode(record.value, PolicyApplied))

    def catch_up(self) -> None:
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[Step]:
        """The events since the last reading."""
        end = self._log.span(Topic.EVENTS, self._number).stop
        for record in self._log.read(Topic.EVENTS, self._number, self._next, self._only):
            end = max(end, record.offset + 1)
            try:
                step = self._step(record)
            except Exception:  # As the stream processor does, which has left a dead letter.
                step = Step(record, None, [])
            yield step
        self._next = end

    def _note_policy(self, applied: PolicyApplied) -> None:
        """A worker that starts further back has decided those events anew."""
        self._policies = [old for old in self._policies if old.offset < applied.offset] + [applied]

    def _step(self, record: Record) -> Step:
        event = decode(record.value, events.Event)
        if event.meeting_id != record.meeting_id:
            raise ValueError("the key is not the meeting's")
        history = self.histories.get(event.meeting_id) or History(self._table.get(event.meeting_id))
        known = bisect_right(self._policies, record.offset, key=lambda applied: applied.offset)
        policy = self._policies[known - 1].policy if known else self._today

        def after(row: Meeting | None) -> tuple[Meeting, list[Message]]:
            row, messages = decide(row, event, policy)
            row.log_partition, row.log_offset = record.partition, record.offset
            return row, messages

        before = history.row
        history.row, messages = after(before)
        self.histories[event.meeting_id] = history
        history.guessed |= not known
        _note_evidence(history, before, event)
        if record.offset >= max(
            self._committed, history.kept.log_offset + 1 if history.kept else 0
        ):
            history.kept, _ = after(history.kept)
        return Step(record, event, messages)


def _note_evidence(history: History, before: Meeting | None, event: events.Event) -> None:
    match event:
        case events.MeetingCreated() | events.MeetingErased():
            history.whole = True
        case RowRestored() if takes_over(before, event):
            history.whole, history.guessed, history.minutes_tried = True, False, -1
            history.restorations += 1
        case events.JobReport() if before and before.minutes_pending and not before.job(event.job):
            if event.job == f"minutes-{before.minutes_request}":
                history.minutes_tried = before.minutes_request
