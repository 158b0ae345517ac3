"""One meeting's events, each followed by what was decided on it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from itertools import chain, groupby

from lastword.cli.errors import Problem
from lastword.cli.replay.history import Partition, Step
from lastword.cli.replay.log import Log, Table
from lastword.schemas import commands, events
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic, topic_of
from lastword.streams.meeting import RowRestored

_ROUTINE = {events.ChunkStored: "chunks", events.JobRunning: "heartbeats", events.Tick: "ticks"}
_INDENT = " " * 34


def timeline(log: Log, meeting_id: str, *, fold: bool) -> Iterator[str]:
    for number in log.partitions(Topic.EVENTS):
        partition = Partition(log, number, Table(), meeting_id)
        steps = partition.steps()
        if first := next(steps, None):
            break
    else:
        raise Problem(f"The log has no events of {meeting_id}: no such meeting, or they are gone.")
    yield f"Meeting {meeting_id}, in {Topic.EVENTS}[{number}]"
    if not isinstance(first.event, events.MeetingCreated):
        yield "Its first events are gone from the log, so decisions cannot be shown."

    shown_status = ""
    started: set[tuple[str, int]] = set()

    def lines_of(step: Step) -> tuple[Step, list[str] | None]:
        """The decisions worth a line, or None if the event itself is not."""
        nonlocal shown_status
        history = partition.histories.get(meeting_id)
        decisions = []
        for message in step.messages if history and history.whole else []:
            line = _decision(message)
            if isinstance(message, commands.MeetingStatus):
                if line == shown_status:
                    continue
                shown_status = line
            decisions.append(f"{_INDENT}-> {line}")
        routine = fold and type(step.event) in _ROUTINE and not decisions
        if isinstance(step.event, events.JobRunning):
            routine &= (step.event.job, step.event.attempt) in started
            started.add((step.event.job, step.event.attempt))
        return step, None if routine else decisions

    for folded, group in groupby(map(lines_of, chain([first], steps)), lambda it: it[1] is None):
        if folded:
            yield _folded(step for step, _ in group)
        else:
            for step, decisions in group:
                yield _line(step, _event(step.event))
                yield from decisions or []
    if (history := partition.histories.get(meeting_id)) and history.guessed:
        yield "The settings that decided these events are gone, so today's were used."


def clock(at_ms: int) -> str:
    local = datetime.fromtimestamp(at_ms / 1000).astimezone()
    return f"{local:%Y-%m-%d %H:%M:%S}.{at_ms % 1000:03}"


def _line(step: Step, text: str) -> str:
    at_ms = step.event.at_ms if step.event else step.record.at_ms
    return f"{clock(at_ms)} {step.record.offset:>7}  {text}"


def _folded(steps: Iterator[Step]) -> str:
    first = next(steps)
    counts = Counter(type(step.event) for step in chain([first], steps))
    parts = [
        f"{count} {name.removesuffix('s') if count == 1 else name}"
        for kind, name in _ROUTINE.items()
        if (count := counts[kind])
    ]
    return _line(first, f"({', '.join(parts)})")


def _event(event: events.Event | None) -> str:
    if event is None:
        return "rejected: see `lastword replay dead-letters`"
    if isinstance(event, RowRestored):
        return f"RowRestored through offset {event.row.log_offset}"
    return " ".join([type(event).__name__, *_fields(event)])


def _decision(message: Message) -> str:
    match message:
        case commands.MeetingStatus():
            notes = (message.failure, message.minutes_problem, message.speakers_problem)
            deleted = "audio deleted" if message.audio_deleted_at_ms else None
            return ", ".join(filter(None, [f"status {message.state}", *notes, deleted]))
        case commands.Command():
            attempt = f" attempt={message.attempt}" if message.attempt else ""
            return f"{topic_of(message)} {message.job}{attempt}"
        case _:
            return " ".join([topic_of(message), *_fields(message)])


def _fields(message: Message) -> list[str]:
    return [
        f"{name}={value}"
        for name, value in asdict(message).items()
        if name not in ("meeting_id", "at_ms") and value not in (None, "")
    ]
