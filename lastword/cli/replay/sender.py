"""Sends a job again, but only one that the rules are waiting for."""

from dataclasses import dataclass, field
from functools import cached_property

from lastword.cli.replay.facts import Facts, facts_of
from lastword.cli.replay.findings import Outcome, Verdict
from lastword.cli.replay.log import Log, Table
from lastword.schemas.commands import Command, DeleteAudio, DeliverWebhook, GenerateMinutes
from lastword.schemas.message import Message
from lastword.streams.meeting.row import Meeting, Phase

NO_ROW = Verdict.CANNOT, "the table has no row for the meeting: run `lastword replay rebuild` first"


@dataclass(frozen=True)
class Sender:
    log: Log
    meeting_id: str | None
    apply: bool
    call_model: bool
    _facts: dict[str, Facts] = field(default_factory=dict)

    @cached_property
    def table(self) -> Table:
        return self.log.table(self.meeting_id)

    def facts(self, meeting_id: str) -> Facts:
        if meeting_id not in self._facts:
            with self.log.services.database.snapshot() as db:
                self._facts[meeting_id] = facts_of(db, meeting_id)
        return self._facts[meeting_id]

    def send_if_awaited(self, command: Command, row: Meeting | None) -> Outcome:
        facts = self.facts(command.meeting_id)
        if not isinstance(command, DeleteAudio):
            if facts.absence:
                return Verdict.LEAVE, f"not sent: {facts.absence}"
            if facts.closure and not isinstance(command, GenerateMinutes | DeliverWebhook):
                return Verdict.LEAVE, f"not sent: {facts.closure}"
        if row is None:
            return NO_ROW
        job = row.job(command.job)
        if job and job.attempt == command.attempt and job.phase is Phase.QUEUED:
            return self.send(command, command)
        return Verdict.LEAVE, ""

    def send(self, message: Message, command: Command) -> Outcome:
        """`message` is the command, or the event that makes the rules send it."""
        wanted = self.facts(command.meeting_id).minutes_wanted
        if isinstance(command, GenerateMinutes) and wanted and not self.call_model:
            return Verdict.LEAVE, "it would call the model: add --call-model to send it"
        if self.apply:
            self.log.services.bus.publish(message)
        return Verdict.MEND, f"{command.job} {'is' if self.apply else 'would be'} sent again"
