"""The audio is deleted as soon as the work on it is done, and never before."""

from lastword.schemas.events import DeletionRefused
from lastword.streams.meeting import jobs, keeping, speakers, windows
from lastword.streams.meeting.row import Job, Kind, Meeting
from lastword.streams.meeting.turn import Turn


def delete_when_done(turn: Turn) -> None:
    meeting = turn.meeting
    if meeting.audio_is_needed or meeting.audio_is_kept or meeting.audio_deleted_at_ms is not None:
        return
    if meeting.job(job_id := _job_id(meeting)):
        return
    jobs.start(turn, Job(id=job_id, kind=Kind.DELETE))
    if lost := len(meeting.lost_windows):
        pending = meeting.windows_abandoned
        turn.alert("deleted_with_gaps", f"{lost - pending} windows given up, {pending} pending")


def deleted(meeting: Meeting) -> None:
    if meeting.job_of(Kind.DELETE):
        meeting.audio_deleted_at_ms = meeting.now_ms
        meeting.drop_jobs(Kind.DELETE)


def refused(turn: Turn, refusal: DeletionRefused) -> None:
    """PostgreSQL has lost transcripts, as a failover can. The audio is there to make them again."""
    meeting = turn.meeting
    if (job := meeting.job(refusal.job)) is None:
        return
    meeting.jobs.remove(job)
    meeting.redos += 1
    speakers.start_over(meeting)
    turn.alert("transcript_missing", f"{len(refusal.missing)} windows are transcribed again")
    for missing in refusal.missing:
        windows.unsettle(meeting, meeting.runs[missing.run], [missing.window])


def erase(meeting: Meeting) -> None:
    """Drop all work and delete once more. The row stays, so a late event cannot revive it."""
    if meeting.erased:
        return
    meeting.ended_at_ms = meeting.now_ms  # The alert on held audio counts from here.
    meeting.erased = meeting.sealed = True
    keeping.stop(meeting)
    meeting.runs, meeting.jobs, meeting.audio_deleted_at_ms = [], [], None


def _job_id(meeting: Meeting) -> str:
    return "erase" if meeting.erased else f"delete-r{meeting.revision}"
