"""Goes through a topic again. A job is sent only if the rules are waiting for it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from lastword.cli.errors import Problem
from lastword.cli.replay.facts import AUDIO_GONE, ERASED, UNKNOWN, Facts, facts_of
from lastword.cli.replay.findings import Finding, Verdict, differences, listed
from lastword.cli.replay.log import Log, Record, Start, Table
from lastword.cli.replay.rebuild import Rebuild
from lastword.cli.replay.timeline import clock
from lastword.schemas import commands
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.events import Event, JobRevived
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic
from lastword.storage import meetings
from lastword.streams.meeting import Meeting, Policy, decide
from lastword.streams.meeting.row import Phase

_READ_BY_NOBODY = (Topic.TABLE, Topic.POLICIES, Topic.ALERTS)
NO_ROW = "the table has no row for the meeting: run `lastword replay rebuild` first"

Outcome = tuple[Verdict, str]


def named_topic(name: str) -> Topic:
    choices = [topic for topic in Topic if topic not in _READ_BY_NOBODY]
    if name not in choices:
        raise Problem(f"The topic must be one of: {', '.join(choices)}.")
    return Topic(name)


@dataclass(frozen=True)
class Reprocessing:
    log: Log
    meeting_id: str | None
    apply: bool
    call_model: bool

    def run(self, topic: Topic, start: Start) -> Iterator[Finding]:
        if topic is Topic.EVENTS:
            return Rebuild(self.log, self.apply).run(self.meeting_id, start)
        if topic is Topic.STATUS:
            return self._statuses(start)
        if topic is Topic.DEAD_LETTERS:
            return self._dead_letters(start)
        return self._commands(topic, start)

    def _statuses(self, start: Start) -> Iterator[Finding]:
        latest: dict[str, commands.MeetingStatus] = {}
        for record in self.log.scan(Topic.STATUS, start, self.meeting_id):
            with suppress(Undecodable):
                status = decode(record.value, commands.MeetingStatus)
                if status.version >= latest.get(status.meeting_id, status).version:
                    latest[status.meeting_id] = status
        for meeting_id, status in latest.items():
            yield Finding(meeting_id, *self._status(status, self._facts(meeting_id)))

    def _status(self, status: commands.MeetingStatus, facts: Facts) -> Outcome:
        stored_version = facts.status.version if facts.status else 0
        if facts.erased or not facts.known or status.version <= stored_version:
            return Verdict.LEAVE, ""
        if reason := facts.contradiction(status):
            return Verdict.CANNOT, f"its last status is not used: {reason}"
        if self.apply:
            with self.log.services.database.transaction() as db:
                meetings.set_status(db, status)
        return Verdict.MEND, listed(status.state, differences("status", facts.status, status, ()))

    def _commands(self, topic: Topic, start: Start) -> Iterator[Finding]:
        """What is not sent is told once for each meeting and reason, or it would fill pages."""
        table = self._table  # One reading at a time.
        told: set[tuple[str, str]] = set()
        sent: set[tuple[str, str]] = set()
        for record in self.log.scan(topic, start, self.meeting_id):
            try:
                command = decode(record.value, commands.Command)
            except Undecodable as error:
                where = f"{topic}[{record.partition}] at {record.offset}"
                yield Finding(where, Verdict.CANNOT, f"it is {error}")
                continue
            meeting_id = command.meeting_id
            if (meeting_id, command.job) in sent:
                continue
            verdict, text = self._command(command, table.get(meeting_id))
            if verdict is Verdict.MEND:
                sent.add((meeting_id, command.job))
            yield Finding(meeting_id, verdict, "" if (meeting_id, text) in told else text)
            told.add((meeting_id, text))

    def _command(self, command: commands.Command, row: Meeting | None) -> Outcome:
        facts = self._facts(command.meeting_id)
        job = row.job(command.job) if row else None
        if job and job.attempt == command.attempt and job.phase is Phase.QUEUED:
            return self._send(command, command, facts)
        if facts.erased or not facts.known:
            return Verdict.LEAVE, f"not sent: {ERASED if facts.erased else UNKNOWN}"
        if facts.released and not isinstance(command, commands.GenerateMinutes):
            return Verdict.LEAVE, f"not sent: {AUDIO_GONE}"
        return (Verdict.LEAVE, "") if row else (Verdict.CANNOT, NO_ROW)

    def _dead_letters(self, start: Start) -> Iterator[Finding]:
        records = self.log.scan(Topic.DEAD_LETTERS, start, self.meeting_id)
        seen: set[Message] = set()
        for record in sorted(records, key=lambda record: record.at_ms):
            try:
                letter = decode(record.value, Message)
            except Undecodable:
                continue
            if isinstance(letter, commands.JobGivenUp):
                what, identity = (
                    f"{letter.job} given up ({letter.reason})",
                    replace(letter, reason=""),
                )
                verdict, text = self._repeat() if identity in seen else self._revive(letter)
                seen.add(identity)
            elif isinstance(letter, commands.MessageRejected) and letter not in seen:
                what = f"{letter.topic}[{letter.partition}] at {letter.offset} ({letter.reason})"
                verdict, text = self._readmit(letter)
                seen.add(letter)
            else:
                continue
            yield Finding(f"{clock(record.at_ms)} {letter.meeting_id or '-'} {what}", verdict, text)

    def _repeat(self) -> Outcome:
        return Verdict.LEAVE, "as above"

    def _revive(self, letter: commands.JobGivenUp) -> Outcome:
        """The rules say whether it can run again."""
        facts, row = self._facts(letter.meeting_id), self._table.get(letter.meeting_id)
        if facts.erased or not facts.known:
            return Verdict.LEAVE, ERASED if facts.erased else UNKNOWN
        if row is None:
            return Verdict.CANNOT, NO_ROW
        revived = JobRevived(meeting_id=row.id, job=letter.job)
        _, messages = decide(row, revived, Policy.of(self.log.services.settings))
        if (job := row.job(letter.job)) and job.phase is not Phase.GIVEN_UP:
            return Verdict.LEAVE, "it is being tried again"
        for command in messages:
            if isinstance(command, commands.Command) and command.job == letter.job:
                return self._send(revived, command, facts)
        if letter.job.startswith("minutes-") or not (
            row.lost_windows or row.failure or row.speakers_problem
        ):
            return Verdict.LEAVE, "it has since been done or replaced"
        if facts.released:
            return Verdict.CANNOT, f"it cannot run again: {AUDIO_GONE}"
        return Verdict.CANNOT, "it cannot run again: the meeting has gone on without it"

    def _readmit(self, letter: commands.MessageRejected) -> Outcome:
        """After an upgrade, a message may be understood that was not before."""
        topic = Topic(letter.topic.removeprefix(self.log.services.bus.prefix))
        if (record := self._original(topic, letter)) is None:
            return Verdict.CANNOT, "it is gone from the log"
        try:
            message = decode(record.value, Event if topic is Topic.EVENTS else commands.Command)
        except Undecodable as error:
            return Verdict.CANNOT, f"it is still {error}"
        if isinstance(message, commands.Command):
            verdict, text = self._command(message, self._table.get(message.meeting_id))
            return verdict, text or "the job has since been done or replaced"
        if message.meeting_id != record.meeting_id:
            return Verdict.CANNOT, "its key is not its meeting's, so Lastword did not write it"
        # Sent again, it would be out of order. Deciding the meeting anew puts it in its place.
        [finding] = Rebuild(self.log, self.apply).run(message.meeting_id, Start())
        return finding.verdict, finding.text or "it makes no difference to the meeting's row"

    def _original(self, topic: Topic, letter: commands.MessageRejected) -> Record | None:
        record = next(self.log.read(topic, letter.partition, letter.offset), None)
        return record if record and record.offset == letter.offset else None

    def _send(self, message: Message, command: commands.Command, facts: Facts) -> Outcome:
        """`message` is the command, or the event that makes the rules send it."""
        paid = isinstance(command, commands.GenerateMinutes) and facts.minutes_wanted
        if paid and not self.call_model:
            return Verdict.LEAVE, f"{command.job} would call the model: add --call-model to send it"
        if self.apply:
            self.log.services.bus.publish(message)
        return Verdict.MEND, f"{command.job} {'is' if self.apply else 'would be'} sent again"

    def _facts(self, meeting_id: str) -> Facts:
        with self.log.services.database.snapshot() as db:
            return facts_of(db, meeting_id)

    @cached_property
    def _table(self) -> Table:
        return self.log.table(self.meeting_id)
