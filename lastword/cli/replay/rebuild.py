"""Rebuilds rows through the log, so the stream processor stays the table's only writer.

A restored row is an event like any other. The rules take it only if no event of that meeting has
come in since it was worked out, and reading on in the log shows whether one has.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from lastword.cli.errors import Problem
from lastword.cli.replay.facts import Facts, facts_of, meeting_ids
from lastword.cli.replay.findings import Finding, Verdict
from lastword.cli.replay.history import History, Partition
from lastword.cli.replay.judgement import Judgement, judge
from lastword.cli.replay.log import Log, Start, Table
from lastword.schemas.topics import Topic
from lastword.storage import meetings, outbox
from lastword.streams.meeting import Meeting, RowRestored

BATCH = 100
TRIES = 20


@dataclass(frozen=True)
class Rebuild:
    log: Log
    apply: bool

    def run(self, meeting_id: str | None, start: Start) -> Iterator[Finding]:
        """The meetings that have an event from `start` on. Each is decided from its beginning."""
        log = self.log
        starts = log.starts(Topic.EVENTS, start)
        with log.services.database.snapshot() as db:
            unseen = {meeting_id} if meeting_id else set(meeting_ids(db))
        if self.apply:
            log.services.bus.create_topics()
        # Offsets first: the table then holds all that they cover.
        table = Table()
        partitions = {number: Partition(log, number, table, meeting_id) for number in starts}
        table.rows = log.table(meeting_id).rows

        for number, first in starts.items():
            partition = partitions.pop(number)
            partition.catch_up()
            unseen -= partition.histories.keys()
            chosen = [
                its_id
                for its_id, history in partition.histories.items()
                if history.row and history.row.log_offset >= first
            ]
            for at in range(0, len(chosen), BATCH):
                yield from self._mend(partition, chosen[at : at + BATCH])
        if start == Start():
            for its_id in sorted(unseen):
                yield self._mend_without_events(its_id, table)

    def _mend(self, partition: Partition, ids: list[str]) -> Iterator[Finding]:
        for _ in range(TRIES):
            facts = self._facts(ids)  # First, so that the events read include all that caused them.
            partition.catch_up()
            judged = {its_id: judge(partition.histories[its_id], facts[its_id]) for its_id in ids}
            ids = self._restore(partition, judged) if self.apply else []
            for its_id, judgement in judged.items():
                if its_id not in ids:
                    yield Finding(its_id, judgement.verdict, judgement.text)
            if not ids:
                return
        for its_id in ids:
            yield Finding(its_id, Verdict.CANNOT, "its events are coming in too fast: try again")

    def _restore(self, partition: Partition, judged: dict[str, Judgement]) -> list[str]:
        """Returns the meetings for which another event got in first."""
        rows = {its_id: each.row for its_id, each in judged.items() if each.row}
        before = {its_id: partition.histories[its_id].restorations for its_id in rows}
        restorations = (RowRestored(meeting_id=row.id, row=row) for row in rows.values())
        self.log.services.bus.publish(*restorations)
        partition.catch_up()
        late = [each for each in rows if partition.histories[each].restorations == before[each]]
        for row in rows.values():
            if row.id not in late:
                self._show_status(row)
        return late

    def _show_status(self, row: Meeting) -> None:
        """The stream processor does this too, but it may not be running."""
        if row.status and not row.erased:
            with self.log.services.database.transaction() as db:
                meetings.set_status(db, row.status)

    def _mend_without_events(self, meeting_id: str, table: Table) -> Finding:
        """The table's row outlives the events, and can still give the status."""
        with self.log.services.database.snapshot() as db:
            facts = facts_of(db, meeting_id)
            if outbox.is_waiting(db, meeting_id):  # Its events are yet to come.
                return Finding(meeting_id, Verdict.LEAVE)
        if not facts.known:
            raise Problem(f"There is no meeting {meeting_id}.")
        judgement = judge(History(table.get(meeting_id)), facts)
        if self.apply and judgement.row:
            self.log.services.bus.publish(RowRestored(meeting_id=meeting_id, row=judgement.row))
            self._show_status(judgement.row)
        return Finding(meeting_id, judgement.verdict, judgement.text)

    def _facts(self, ids: list[str]) -> dict[str, Facts]:
        with self.log.services.database.snapshot() as db:
            return {its_id: facts_of(db, its_id) for its_id in ids}
