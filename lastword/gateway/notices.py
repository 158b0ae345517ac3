"""What a meeting has to say for itself: why it is waiting, and what it lacks."""

from collections.abc import Iterator

from lastword.gateway.models import Gap, MeetingSummary, Notice
from lastword.schemas.commands import MeetingStatus
from lastword.schemas.topics import Group
from lastword.schemas.vocabulary import (
    Abandonment,
    Failure,
    MinutesProblem,
    Service,
    SpeakersProblem,
    State,
    UploadProblem,
)
from lastword.storage.runs import RunRow

WAITING_FOR = {
    Service.DATABASE: "PostgreSQL cannot be reached.",
    Service.KAFKA: "Kafka cannot be reached.",
    Service.OBJECT_STORE: "The object store cannot be reached.",
    Service.DISK_SPACE: "The disk is full.",
    Service.RECOGNISER: "The recogniser is not working.",
    Service.TRANSCRIPTION_SERVER: "The transcription server cannot be used.",
}
ABSENT = {
    Group.STREAM: "The stream processor is not running.",
    Group.RECOGNISER: "No recogniser is running: `lastword doctor` can say why.",
    Group.UPLOADS: "No uploads worker is running.",
    Group.SPEAKERS: "No speakers worker is running.",
    Group.MINUTES: "No minutes worker is running.",
    Group.HOUSEKEEPING: "No housekeeping worker is running.",
    Group.STATUS: "No housekeeping worker is running.",
}
_TRANSCRIBING = (Group.STREAM, Group.RECOGNISER)
NEEDED = {
    State.IN_PROGRESS: _TRANSCRIBING,
    State.PAUSED: _TRANSCRIBING,
    State.ENDED: (*_TRANSCRIBING, Group.UPLOADS, Group.HOUSEKEEPING),
    State.DIARIZING: (Group.STREAM, Group.SPEAKERS),
    State.SUMMARIZING: (Group.STREAM, Group.MINUTES),
}
SPEAKERS_PROBLEMS = {
    SpeakersProblem.NO_MODEL: "The meeting has no speakers, because their model is missing.",
    SpeakersProblem.FAILED: "The speakers could not be told apart.",
    SpeakersProblem.SKIPPED: "The audio was deleted before the speakers were told apart.",
}
MINUTES_PROBLEMS = {
    MinutesProblem.QUOTA: "No minutes were written: the model is out of quota or credit.",
    MinutesProblem.UNREACHABLE: "No minutes were written: the model stayed unreachable.",
    MinutesProblem.EMPTY: "No minutes were written: the model returned nothing usable.",
    MinutesProblem.ERROR: "No minutes were written, because of an error.",
}
ABANDONMENTS = {
    Abandonment.OWNER: "The owner chose to delete the audio before it was all transcribed.",
    Abandonment.MAX_AGE: "The audio reached its maximum age before it was all transcribed.",
}
UPLOAD_PROBLEMS = {
    UploadProblem.TRUNCATED: "The file is truncated. The transcript covers what it holds.",
    UploadProblem.TOO_LONG: "The file runs past the limit on a meeting's length, and is cut there.",
}


def while_working(
    meeting: MeetingSummary, status: MeetingStatus | None, absent: list[Group]
) -> Iterator[Notice]:
    """`absent` are the kinds of worker of which none is running."""
    missed = [group for group in NEEDED.get(meeting.state, ()) if group in absent]
    if status and status.waiting_for:
        yield _waiting(WAITING_FOR[status.waiting_for], status.waiting_for)
    elif missed:
        yield _waiting(ABSENT[missed[0]], missed[0])
    if status is None:
        return
    if status.awaiting_chunks:
        yield Notice(code="awaiting_chunks", message="Waiting for audio that has not arrived.")
    if status.windows_retrying:
        yield Notice(code="retrying", message="Transcription failed, and is being tried again.")
    if until := meeting.audio_kept_until:
        yield Notice(
            code="audio_kept",
            message="The audio is kept until the meeting is confirmed, "
            f"and at most until {until:%Y-%m-%d %H:%M} UTC.",
            facts={"until": until.isoformat()},
        )
    if status.audio_overdue:
        yield Notice(
            code="audio_overdue",
            message="The audio is still held, because the work on it is not done. "
            "The owner can stop waiting and delete it.",
        )


def about_transcript(
    status: MeetingStatus, runs: list[RunRow], gaps: list[Gap], *, has_speech: bool
) -> Iterator[Notice]:
    if status.failure is Failure.FINALIZING:
        message = "The meeting could not be finalized. What was transcribed is kept."
        yield Notice(code="finalizing_failed", message=message)
    if status.upload_unfinished:
        message = "The uploaded file was not decoded to its end."
        yield Notice(code="upload_unfinished", message=message)
    if status.abandonment:
        message = ABANDONMENTS[status.abandonment]
        yield Notice(code="audio_abandoned", message=message, facts={"cause": status.abandonment})
    for problem in filter(None, (run.upload_problem for run in runs)):
        yield Notice(code=problem, message=UPLOAD_PROBLEMS[problem])
    if any(run.last_seq is None and not run.upload_key for run in runs):
        yield Notice(
            code="end_unconfirmed",
            message="A recorder never named its last chunk, so the end of its run may be missing.",
        )
    if gaps:
        yield Notice(
            code="gaps",
            message=_about_gaps(status, gaps),
            facts={"given_up": status.windows_given_up, "pending": status.windows_abandoned},
        )
    elif not has_speech and not (status.failure or status.abandonment or status.upload_unfinished):
        yield Notice(code="no_speech", message="No speech was heard.")


def about_speakers_and_minutes(status: MeetingStatus) -> Iterator[Notice]:
    if status.speakers_problem:
        message = SPEAKERS_PROBLEMS[status.speakers_problem]
        yield _with_hint(status.speakers_problem, message, status.speakers_hint)
    if status.minutes_problem and status.state is State.SUMMARIZING:
        yield _with_hint(
            "minutes_retrying", "The minutes will be tried again.", status.minutes_hint
        )
    elif status.minutes_problem:
        message = MINUTES_PROBLEMS[status.minutes_problem]
        yield _with_hint(status.minutes_problem, message, status.minutes_hint)


def _waiting(reason: str, cause: str) -> Notice:
    message = f"{reason} The work goes on once it is back."
    return Notice(code="waiting", message=message, facts={"cause": cause})


def _with_hint(code: str, message: str, hint: str) -> Notice:
    return Notice(code=code, message=f"{message} {hint}".strip(), hint=hint or None)


def _about_gaps(status: MeetingStatus, gaps: list[Gap]) -> str:
    seconds = sum(gap.end_ms - gap.start_ms for gap in gaps) / 1000
    message = f"The transcript has {len(gaps)} gap{'s' * (len(gaps) > 1)}, {seconds:.1f} s in all."
    if status.windows_given_up or status.windows_abandoned:
        message += (
            f" Windows given up: {status.windows_given_up};"
            f" still pending at deletion: {status.windows_abandoned}."
        )
    return message
