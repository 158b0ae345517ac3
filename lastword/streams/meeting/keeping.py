"""An installation may keep the audio for review: until the meeting is confirmed, within a limit."""

from lastword.schemas.events import AudioTrimmed
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting
from lastword.streams.meeting.turn import Turn


def keep_for_review(turn: Turn) -> None:
    """Only the chunks are needed for listening. The rest goes when it always does."""
    meeting = turn.meeting
    if not meeting.audio_is_kept:
        return
    limit_ms = _limit_ms(turn)
    if not any(run.windows for run in meeting.runs) or turn.elapsed(0, since_ms=limit_ms):
        stop(meeting)
        return
    meeting.kept_until_ms, meeting.audio_overdue = limit_ms, False
    if not (meeting.trimmed or meeting.job_of(Kind.TRIM)):
        jobs.start(turn, Job(id=f"trim-r{meeting.revision}", kind=Kind.TRIM))


def trimmed(meeting: Meeting, result: AudioTrimmed) -> None:
    if meeting.job(result.job):
        meeting.drop_jobs(Kind.TRIM)
        meeting.trimmed = True


def stop(meeting: Meeting) -> None:
    """For good: an edit that returns the meeting to review does not bring the audio back."""
    meeting.keep_audio_ms = None
    meeting.drop_jobs(Kind.TRIM)
    if meeting.kept_until_ms is not None:
        meeting.kept_until_ms = min(meeting.kept_until_ms, meeting.now_ms)


def _limit_ms(turn: Turn) -> int:
    meeting, max_age_ms = turn.meeting, turn.policy.max_audio_age_ms
    assert meeting.ended_at_ms is not None
    assert meeting.keep_audio_ms is not None
    limit_ms = meeting.ended_at_ms + meeting.keep_audio_ms
    if max_age_ms is None:
        return limit_ms
    return min(limit_ms, (meeting.first_audio_at_ms or meeting.ended_at_ms) + max_age_ms)
