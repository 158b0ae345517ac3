"""Which row a meeting should have: the one that its events give, the table's, or neither."""

from dataclasses import dataclass, replace

from lastword.cli.replay.facts import Facts
from lastword.cli.replay.findings import Verdict, differences, listed
from lastword.cli.replay.history import History
from lastword.streams.meeting import Meeting
from lastword.streams.meeting.row import Kind

_BOOKKEEPING = ("status", "log_partition", "log_offset")


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    text: str = ""
    row: Meeting | None = None  # To be restored.


def judge(history: History, facts: Facts) -> Judgement:
    kept = history.kept
    if facts.absence and not (facts.erased and history.row and history.row.erased):
        return Judgement(Verdict.LEAVE, facts.absence)

    doubt = _doubt(history, facts)
    row = kept if doubt else history.row
    if row is None or (doubt and _contradiction(row, facts)):
        hint = "" if facts.status else ". `reprocess meeting-status` may still restore its status"
        return Judgement(Verdict.CANNOT, f"cannot be rebuilt: {doubt}{hint}")

    if history.guessed and not doubt:
        row = _without_old_news(row, kept)
    changes = differences("row", kept, row, _BOOKKEEPING) + _status_changes(row, kept, facts)
    if not changes:
        return Judgement(
            Verdict.LEAVE, f"keeps its row: {doubt}" if doubt and history.whole else ""
        )
    source = f"the table's row, since {doubt}" if doubt else "its events"
    state = "erased" if row.erased or row.status is None else row.status.state
    heading = f"{state}, from {source}"
    return Judgement(Verdict.MEND, listed(heading, changes), _outranking(row, kept, facts))


def _doubt(history: History, facts: Facts) -> str | None:
    """Why the row that the events give is not to be trusted."""
    row, kept = history.row, history.kept
    if row is None:
        return "its events are gone from the log"
    if not history.whole:
        return "its first events are gone from the log"
    if row.erased:
        return None
    if reason := _contradiction(row, facts):
        return f"by its events {reason}"
    if kept and _is_behind(row, kept):
        return "the table has got further than its events lead"
    if row.minutes_pending and row.minutes_request == history.minutes_tried:
        return "by its events it would call the minutes model again"
    lets_go = not (row.audio_is_needed or facts.closure) or (row.ended and not facts.ended)
    if history.guessed and lets_go:
        return "the settings that decided its events are gone, and today's would cut it short"
    return None


def _without_old_news(row: Meeting, kept: Meeting | None) -> Meeting:
    """Today's settings may ask for webhooks that nobody wanted when these things happened."""
    jobs = [
        job
        for job in row.jobs
        if job.kind is not Kind.WEBHOOK or job.attempt or (kept and kept.job(job.id))
    ]
    return replace(row, jobs=jobs)


def _contradiction(row: Meeting, facts: Facts) -> str | None:
    return facts.contradiction(row.status) if row.status and not row.erased else None


def _is_behind(row: Meeting, kept: Meeting) -> bool:
    """The commands that follow from these may be on their way, so they cannot be taken back."""
    return (
        kept.log_offset > row.log_offset
        or kept.erased
        or kept.transcription_complete > row.transcription_complete
        or kept.audio_is_needed < row.audio_is_needed
        or kept.minutes_answered > row.minutes_answered
    )


def _status_changes(row: Meeting, kept: Meeting | None, facts: Facts) -> list[str]:
    if row.erased or row.status is None:
        return []
    if facts.status and kept and kept.status and facts.status.version > kept.status.version:
        return ["the status is of a higher version than the row's, and would never change again"]
    return differences("status", facts.status, row.status, ["version"])


def _outranking(row: Meeting, kept: Meeting | None, facts: Facts) -> Meeting:
    """PostgreSQL takes only a status of a higher version than any that it has been sent."""
    if row.status is None:
        return row
    versions = (
        status.version for status in (row.status, kept and kept.status, facts.status) if status
    )
    return replace(row, status=replace(row.status, version=max(versions) + 1))
