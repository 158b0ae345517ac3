"""Limits on a whole meeting. Those on a single job are in `jobs.py`."""

from lastword.schemas.vocabulary import Abandonment
from lastword.streams.meeting import ending
from lastword.streams.meeting.turn import Turn


def end_idle_meeting(turn: Turn) -> None:
    meeting = turn.meeting
    if meeting.ended:
        return
    if turn.elapsed(turn.policy.idle_meeting_ms, since_ms=meeting.active_at_ms):
        ending.end(meeting)


def enforce_max_audio_age(turn: Turn) -> None:
    meeting, max_age_ms = turn.meeting, turn.policy.max_audio_age_ms
    if max_age_ms is None or meeting.first_audio_at_ms is None or not meeting.audio_is_needed:
        return
    if turn.elapsed(max_age_ms, since_ms=meeting.first_audio_at_ms):
        ending.abandon(meeting, Abandonment.MAX_AGE)


def alert_on_held_audio(turn: Turn) -> None:
    meeting = turn.meeting
    if meeting.ended_at_ms is None or meeting.audio_deleted_at_ms or meeting.audio_overdue:
        return
    due_ms = max(meeting.ended_at_ms, meeting.kept_until_ms or 0)
    if not meeting.audio_is_kept and turn.elapsed(turn.policy.audio_alert_ms, since_ms=due_ms):
        meeting.audio_overdue = True
        turn.alert("audio_overdue", f"{meeting.unsettled_windows} windows are not settled")
