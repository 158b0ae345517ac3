"""Tell the administrator's server how far a meeting has got. No other rule waits for that."""

from lastword.schemas.commands import Announcement
from lastword.schemas.events import WebhookDelivered
from lastword.schemas.vocabulary import State, WebhookEvent
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting
from lastword.streams.meeting.turn import Turn


def announce(turn: Turn) -> None:
    """What nobody has asked for is noted too, so that asking later brings no old news."""
    meeting = turn.meeting
    if meeting.erased or not meeting.transcription_complete:
        return
    for event, occasion in _reached(meeting).items():
        family = f"{Kind.WEBHOOK}-{event.name.lower()}-"
        if (job_id := f"{family}{occasion}") in meeting.announced:
            continue
        # It supersedes its like, delivered or not, which keeps the row small.
        others = [earlier for earlier in meeting.announced if not earlier.startswith(family)]
        meeting.announced = [*others, job_id]
        meeting.jobs = [job for job in meeting.jobs if not job.id.startswith(family)]
        if event in turn.policy.webhook_events:
            news = _announcement(meeting, event)
            jobs.start(turn, Job(id=job_id, kind=Kind.WEBHOOK, announcement=news))


def delivered(meeting: Meeting, result: WebhookDelivered) -> None:
    if job := meeting.job(result.job):
        meeting.jobs.remove(job)


def _reached(meeting: Meeting) -> dict[WebhookEvent, int]:
    """Each event that holds of a complete transcript, and which time round this is."""
    assert meeting.status is not None
    state = meeting.status.state
    reached = {WebhookEvent.TRANSCRIPT_COMPLETE: meeting.redos}
    if meeting.diarized and meeting.speakers and not meeting.speakers_problem:
        reached[WebhookEvent.SPEAKERS_READY] = meeting.redos
    if state in (State.AWAITING_REVIEW, State.CONFIRMED) and not meeting.minutes_problem:
        reached[WebhookEvent.MINUTES_READY] = meeting.minutes_request
    if state is State.FAILED:
        reached[WebhookEvent.FAILED] = meeting.minutes_request
    if meeting.audio_deleted_at_ms is not None:
        reached[WebhookEvent.AUDIO_DELETED] = 0
    return reached


def _announcement(meeting: Meeting, event: WebhookEvent) -> Announcement:
    assert meeting.status is not None
    return Announcement(
        event=event,
        at_ms=meeting.now_ms,
        status_version=meeting.status.version,
        failure=meeting.failure if event is WebhookEvent.FAILED else None,
    )
