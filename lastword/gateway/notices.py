"""What a meeting has to say for itself: why it is waiting, and what it lacks."""

from collections.abc import Iterator

from lastword.gateway.models import Gap, Notice
from lastword.schemas.commands import MeetingStatus
from lastword.schemas.vocabulary import Abandonment, Failure, Service, UploadProblem
from lastword.storage.runs import RunRow

WAITING_FOR = {
    Service.DATABASE: "PostgreSQL cannot be reached.",
    Service.KAFKA: "Kafka cannot be reached.",
    Service.OBJECT_STORE: "The object store cannot be reached.",
    Service.DISK_SPACE: "The disk is full.",
    Service.RECOGNISER: "The recogniser is not working.",
}
FAILURES = {
    Failure.UPLOAD: "The uploaded file could not be decoded to its end.",
    Failure.FINALIZING: "The meeting could not be finalized. What was transcribed is kept.",
}
ABANDONMENTS = {
    Abandonment.OWNER: "The owner chose to delete the audio before it was all transcribed.",
    Abandonment.MAX_AGE: "The audio reached its maximum age before it was all transcribed.",
}
UPLOAD_PROBLEMS = {
    UploadProblem.TRUNCATED: "The file is truncated. The transcript covers what it holds.",
    UploadProblem.TOO_LONG: "The file runs past the limit on a meeting's length, and is cut there.",
}


def while_working(status: MeetingStatus | None, absent: list[str]) -> Iterator[Notice]:
    """`absent` says which of the installation's processes are not running."""
    reasons = [WAITING_FOR[status.waiting_for]] if status and status.waiting_for else absent
    if reasons:
        yield Notice(code="waiting", message=f"{reasons[0]} The audio is kept until it is back.")
    if status is None:
        return
    if status.awaiting_chunks:
        yield Notice(code="awaiting_chunks", message="Waiting for audio that has not arrived.")
    if status.windows_retrying:
        yield Notice(code="retrying", message="Transcription failed, and is being tried again.")
    if status.audio_overdue:
        yield Notice(
            code="audio_overdue",
            message="The audio is still held, because the work on it is not done. "
            "The owner can stop waiting and delete it.",
        )


def once_complete(
    status: MeetingStatus, runs: list[RunRow], gaps: list[Gap], *, has_speech: bool
) -> Iterator[Notice]:
    if status.failure:
        yield Notice(code="failed", message=FAILURES[status.failure])
    if status.abandonment:
        yield Notice(code="audio_abandoned", message=ABANDONMENTS[status.abandonment])
    for problem in filter(None, (run.upload_problem for run in runs)):
        yield Notice(code=problem, message=UPLOAD_PROBLEMS[problem])
    if runs and runs[-1].last_seq is None and not runs[-1].upload_key:
        yield Notice(
            code="end_unconfirmed",
            message="The recorder never named its last chunk, so the end may be missing.",
        )
    if gaps:
        yield Notice(code="gaps", message=_about_gaps(status, gaps))
    elif not has_speech and not status.failure and not status.abandonment:
        yield Notice(code="no_speech", message="No speech was heard.")
    if has_speech:
        yield Notice(code="no_minutes", message="This version of Lastword writes no minutes.")


def _about_gaps(status: MeetingStatus, gaps: list[Gap]) -> str:
    seconds = sum(gap.end_ms - gap.start_ms for gap in gaps) / 1000
    message = f"The transcript has {len(gaps)} gap{'s' * (len(gaps) > 1)}, {seconds:.1f} s in all."
    if status.windows_given_up or status.windows_abandoned:
        message += (
            f" Windows given up: {status.windows_given_up};"
            f" still pending at deletion: {status.windows_abandoned}."
        )
    return message
