"""Write a meeting's minutes from its transcript."""

import logging
from dataclasses import dataclass
from itertools import accumulate

from lastword.processors import minutes as writer
from lastword.processors.progress import Progress
from lastword.schemas.commands import GenerateMinutes
from lastword.schemas.events import MinutesFailed, MinutesWritten
from lastword.schemas.vocabulary import MinutesProblem
from lastword.storage import meetings, minutes, runs, segments
from lastword.storage.database import Connection, Database
from lastword.storage.services import Services

log = logging.getLogger(__name__)

PROBLEM_OF = {
    writer.OutOfQuota: MinutesProblem.QUOTA,
    writer.ModelUnreachable: MinutesProblem.UNREACHABLE,
    writer.EmptyAnswer: MinutesProblem.EMPTY,
    writer.BadAnswer: MinutesProblem.ERROR,
}


def generate(
    services: Services, job: GenerateMinutes, progress: Progress
) -> MinutesWritten | MinutesFailed:
    with services.database.transaction() as db:
        meeting = meetings.get(db, job.meeting_id)
        lines = _lines(db, meeting.id) if minutes.is_wanted(db, meeting, job.request) else []
    if lines:
        try:
            written = writer.write_minutes(
                services.settings,
                lines,
                language=meeting.minutes_language,
                instructions=meeting.minutes_instructions,
                memo=_StoredMemo(services.database, job),
                progress=progress,
            )
        except writer.ModelFailure as error:
            log.warning("no minutes for meeting %s: %s", meeting.id, error.hint)
            return MinutesFailed(
                meeting_id=meeting.id,
                job=job.job,
                attempt=job.attempt,
                problem=next(
                    problem for kind, problem in PROBLEM_OF.items() if isinstance(error, kind)
                ),
                hint=error.hint,
            )
        with services.database.transaction() as db:
            minutes.store(db, meeting.id, job.request, written)
    return MinutesWritten(meeting_id=meeting.id, request=job.request)


def _lines(db: Connection, meeting_id: str) -> list[writer.Line]:
    offsets_ms = [0, *accumulate(run.duration_ms for run in runs.of(db, meeting_id))]
    return [
        writer.Line(row.id, offsets_ms[row.run] + row.start_ms, row.speaker, row.language, row.text)
        for row in segments.of(db, meeting_id)
    ]


@dataclass(frozen=True)
class _StoredMemo:
    database: Database
    job: GenerateMinutes

    def get(self, key: str) -> str | None:
        with self.database.transaction() as db:
            return minutes.find_part(db, self.job.meeting_id, self.job.request, key)

    def put(self, key: str, answer: str) -> None:
        with self.database.transaction() as db:
            minutes.keep_part(db, self.job.meeting_id, self.job.request, key, answer)
