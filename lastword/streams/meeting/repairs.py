"""What an operator can ask of the rules, with `lastword replay`."""

from dataclasses import replace

from lastword.schemas.events import Event, JobRevived
from lastword.schemas.message import record
from lastword.schemas.vocabulary import Failure, MinutesProblem
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn


@record
class RowRestored(Event):
    """The row that the meeting's events give, up to and including the one at its `log_offset`."""

    row: Meeting


def takes_over(meeting: Meeting | None, event: RowRestored) -> bool:
    """Not if an event has come in since it was worked out, and never from an erasure."""
    if meeting is None:
        return True
    return meeting.log_offset <= event.row.log_offset and event.row.erased >= meeting.erased


def resume(turn: Turn) -> None:
    """The row that was replaced may never have sent these."""
    meeting = turn.meeting
    for job in meeting.jobs:
        if job.phase is Phase.QUEUED:
            jobs.send(turn, job)
    if meeting.status and not meeting.erased:
        meeting.status = replace(meeting.status, version=meeting.status.version + 1)
        turn.messages.append(meeting.status)


def revive(turn: Turn, event: JobRevived) -> None:
    """A job that was given up gets its attempts back, unless the meeting has moved on from it."""
    meeting = turn.meeting
    if job := meeting.job(event.job):
        if job.phase is Phase.GIVEN_UP:
            job.errors = job.reclaims = job.overdues = 0
            job.unheard = []
            jobs.send(turn, job)
    elif event.job == f"minutes-{meeting.minutes_request}":
        _revive_minutes(meeting)
    elif meeting.failure is Failure.UPLOAD and not (meeting.sealed or meeting.job_of(Kind.SEAL)):
        upload = meeting.runs[-1].index
        if event.job == f"split-{upload}":
            meeting.failure = None
            jobs.start(turn, Job(id=event.job, kind=Kind.SPLIT, run=upload))


def _revive_minutes(meeting: Meeting) -> None:
    if meeting.erased or meeting.minutes_problem in (None, MinutesProblem.QUOTA):
        return
    meeting.minutes_answered = meeting.minutes_request - 1
    meeting.failure, meeting.minutes_problem, meeting.minutes_hint = None, None, ""
    meeting.speakers_confirmed = True  # That wait is over, whatever its setting is now.
