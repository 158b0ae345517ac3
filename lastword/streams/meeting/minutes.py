"""The minutes and their review. They need only the text, so the audio never waits for them."""

from lastword.schemas.events import MinutesFailed, MinutesRequested, MinutesWritten
from lastword.schemas.vocabulary import Failure, MinutesProblem
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn


def write_when_speakers_are_settled(turn: Turn) -> None:
    meeting = turn.meeting
    if job := meeting.job_of(Kind.MINUTES):
        if job.phase is Phase.GIVEN_UP:
            _finish(meeting, meeting.minutes_problem or MinutesProblem.ERROR)
    elif meeting.minutes_pending and meeting.diarized and not _awaits_a_person(turn):
        jobs.start(turn, Job(id=f"minutes-{meeting.minutes_request}", kind=Kind.MINUTES))


def _awaits_a_person(turn: Turn) -> bool:
    meeting = turn.meeting
    assert meeting.diarized_at_ms is not None
    if meeting.speakers < 2 or meeting.speakers_confirmed:
        return False
    return not turn.elapsed(turn.policy.speakers_wait_ms, since_ms=meeting.diarized_at_ms)


def requested(meeting: Meeting, event: MinutesRequested) -> None:
    """Regenerating also leads out of `failed`."""
    if event.request > meeting.minutes_request:
        meeting.drop_jobs(Kind.MINUTES)
        meeting.minutes_request, meeting.speakers_confirmed = event.request, True
        meeting.failure, meeting.confirmed = None, False
        meeting.minutes_problem, meeting.minutes_hint = None, ""


def written(meeting: Meeting, result: MinutesWritten) -> None:
    if result.request == meeting.minutes_request:
        if meeting.failure is Failure.MINUTES:  # A worker that was given up for dead came through.
            meeting.failure = None
        meeting.minutes_hint = ""
        _finish(meeting, None)


def failed(turn: Turn, report: MinutesFailed) -> None:
    meeting = turn.meeting
    if (job := jobs.reported_on(meeting, report)) is None:
        return
    meeting.minutes_problem, meeting.minutes_hint = report.problem, report.hint
    match report.problem:
        case MinutesProblem.QUOTA:
            _finish(meeting, report.problem)
        case MinutesProblem.UNREACHABLE:
            jobs.outwait(turn, job)
        case MinutesProblem.EMPTY | MinutesProblem.ERROR:
            jobs.fail(turn, job, report.problem)


def _finish(meeting: Meeting, problem: MinutesProblem | None) -> None:
    meeting.drop_jobs(Kind.MINUTES)
    meeting.minutes_answered, meeting.minutes_problem = meeting.minutes_request, problem
    if problem in (MinutesProblem.UNREACHABLE, MinutesProblem.ERROR):
        meeting.failure = Failure.MINUTES
