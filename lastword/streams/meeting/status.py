"""What people are shown about a meeting."""

from dataclasses import replace

from lastword.schemas.commands import MeetingStatus
from lastword.schemas.vocabulary import State
from lastword.streams.meeting.row import Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn


def state_of(meeting: Meeting) -> State:
    if not meeting.ended:
        if meeting.open_run:
            return State.IN_PROGRESS
        return State.PAUSED if meeting.runs else State.NOT_STARTED
    if not meeting.transcription_complete:
        return State.ENDED
    if not meeting.diarized:
        return State.DIARIZING
    if meeting.failure:
        return State.FAILED
    if meeting.minutes_pending:
        return State.SUMMARIZING if meeting.job_of(Kind.MINUTES) else State.AWAITING_SPEAKERS
    return State.CONFIRMED if meeting.confirmed else State.AWAITING_REVIEW


def publish_if_changed(turn: Turn) -> None:
    meeting = turn.meeting
    windows = sum(run.windows for run in meeting.runs)
    phases = [job.phase for job in meeting.jobs if job.window is not None]
    given_up = phases.count(Phase.GIVEN_UP) + len(meeting.lost_windows) - meeting.windows_abandoned
    waits = (job.waiting_for for job in meeting.jobs if job.kind is not Kind.WEBHOOK)
    finishing = meeting.ended and not meeting.sealed
    if meeting.transcription_complete and meeting.transcribed_at_ms is None:
        # Diarization is earlier only in a row that is older than this field.
        meeting.transcribed_at_ms = meeting.diarized_at_ms or meeting.now_ms
    status = MeetingStatus(
        meeting_id=meeting.id,
        version=meeting.status.version if meeting.status else 0,
        state=state_of(meeting),
        transcript_complete=meeting.transcription_complete,
        audio_deleted_at_ms=meeting.audio_deleted_at_ms,
        audio_overdue=meeting.audio_overdue and meeting.audio_deleted_at_ms is None,
        windows=windows,
        windows_settled=windows - meeting.unsettled_windows,
        windows_given_up=given_up,
        windows_abandoned=meeting.windows_abandoned,
        windows_retrying=phases.count(Phase.RETRYING),
        awaiting_chunks=finishing and any(r.lacks_chunks and not r.is_upload for r in meeting.runs),
        upload_unfinished=any(run.is_upload and run.last_seq is None for run in meeting.runs),
        waiting_for=next(filter(None, waits), None),
        failure=meeting.failure,
        abandonment=meeting.abandonment,
        speakers_problem=meeting.speakers_problem,
        speakers_hint=meeting.speakers_hint,
        minutes_request=meeting.minutes_request,
        minutes_problem=meeting.minutes_problem,
        minutes_hint=meeting.minutes_hint,
        audio_is_kept=meeting.audio_is_kept,
        audio_kept_until_ms=meeting.kept_until_ms,
        ended_at_ms=meeting.ended_at_ms,
        transcribed_at_ms=meeting.transcribed_at_ms,
        retries=meeting.retries,
        reclaims=meeting.reclaims,
    )
    if status != meeting.status and not meeting.erased:
        meeting.status = replace(status, version=status.version + 1)
        turn.messages.append(meeting.status)
