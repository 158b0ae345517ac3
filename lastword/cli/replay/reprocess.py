"""Goes through a topic again, and does whatever its messages have left undone."""

from collections.abc import Iterator
from contextlib import suppress

from lastword.cli.errors import Problem
from lastword.cli.replay.dead_letters import dead_letters
from lastword.cli.replay.findings import Finding, Outcome, Verdict, differences, listed
from lastword.cli.replay.log import Start
from lastword.cli.replay.rebuild import Rebuild
from lastword.cli.replay.sender import Sender
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.commands import Command, MeetingStatus
from lastword.schemas.topics import Topic
from lastword.storage import meetings

_WITHOUT_WORK = (Topic.TABLE, Topic.POLICIES, Topic.ALERTS)


def named_topic(name: str) -> Topic:
    choices = [topic for topic in Topic if topic not in _WITHOUT_WORK]
    if name not in choices:
        raise Problem(f"The topic must be one of: {', '.join(choices)}.")
    return Topic(name)


def reprocess(sender: Sender, topic: Topic, start: Start) -> Iterator[Finding]:
    match topic:
        case Topic.EVENTS:
            return Rebuild(sender.log, sender.apply).run(sender.meeting_id, start)
        case Topic.STATUS:
            return _statuses(sender, start)
        case Topic.DEAD_LETTERS:
            return dead_letters(sender, start)
        case _:
            return _commands(sender, topic, start)


def _statuses(sender: Sender, start: Start) -> Iterator[Finding]:
    latest: dict[str, MeetingStatus] = {}
    for record in sender.log.scan(Topic.STATUS, start, sender.meeting_id):
        with suppress(Undecodable):
            status = decode(record.value, MeetingStatus)
            if status.version >= latest.get(status.meeting_id, status).version:
                latest[status.meeting_id] = status
    for meeting_id, status in latest.items():
        yield Finding(meeting_id, *_copy(sender, status))


def _copy(sender: Sender, status: MeetingStatus) -> Outcome:
    facts = sender.facts(status.meeting_id)
    if facts.absence or status.version <= (facts.status.version if facts.status else 0):
        return Verdict.LEAVE, ""
    if reason := facts.contradiction(status):
        return Verdict.CANNOT, f"its last status is not used: {reason}"
    if sender.apply:
        with sender.log.services.database.transaction() as db:
            meetings.set_status(db, status)
    return Verdict.MEND, listed(status.state, differences("status", facts.status, status, ()))


def _commands(sender: Sender, topic: Topic, start: Start) -> Iterator[Finding]:
    """A reason is given once for each meeting, or it would fill pages."""
    table = sender.table  # The log has one reader, so this comes before the topic.
    told: set[tuple[str, str]] = set()
    sent: set[tuple[str, str]] = set()
    for record in sender.log.scan(topic, start, sender.meeting_id):
        try:
            command = decode(record.value, Command)
        except Undecodable as error:
            where = f"{topic}[{record.partition}] at {record.offset}"
            yield Finding(where, Verdict.CANNOT, f"it is {error}")
            continue
        meeting_id = command.meeting_id
        if (meeting_id, command.job) in sent:
            continue
        verdict, text = sender.send_if_awaited(command, table.get(meeting_id))
        if verdict is Verdict.MEND:
            sent.add((meeting_id, command.job))
        yield Finding(meeting_id, verdict, "" if (meeting_id, text) in told else text)
        told.add((meeting_id, text))
