"""What happened to a meeting. All of it goes through one topic, so it has one order."""

import time
from dataclasses import field

from lastword.schemas.message import Message, record
from lastword.schemas.vocabulary import MinutesProblem, Service, SpeakersProblem


def now_ms() -> int:
    return time.time_ns() // 1_000_000


@record
class Event(Message):
    at_ms: int = field(default_factory=now_ms)


@record
class Tick(Event):
    """One of the meeting's deadlines has passed."""


# What people and their recorders do.


@record
class MeetingCreated(Event):
    window_ms: int
    confirm_speakers: bool
    keep_audio_ms: int | None = None  # After End, unless the meeting is confirmed sooner.


@record
class RunOpened(Event):
    run: int


@record
class ChunkStored(Event):
    """A chunk is durable. It is reported again if its place in the run is found later."""

    run: int
    seq: int
    start_ms: int | None
    end_ms: int | None


@record
class RunClosed(Event):
    run: int
    last_seq: int | None


@record
class EndRequested(Event):
    """End was pressed. `last_seq` names the last chunk of the latest run."""

    last_seq: int | None


@record
class UploadStored(Event):
    """A file is durable. It becomes the meeting's last run, and ends the meeting."""

    run: int


@record
class AudioAbandoned(Event):
    """The owner wants the audio deleted now, whether or not the work on it is done."""


@record
class SpeakersConfirmed(Event):
    """A person has named the speakers, or skipped that step."""


@record
class MinutesRequested(Event):
    """Regenerate was pressed. The first minutes are request 0, which nobody has to make."""

    request: int


@record
class MeetingConfirmed(Event):
    pass


@record
class MeetingEdited(Event):
    """Something was edited after the meeting had been confirmed."""


@record
class MeetingErased(Event):
    pass


# What outside services say.


@record
class DiarizationAnswered(Event):
    """pyannoteAI's webhook: what the job `submission` handed over has finished, well or not."""

    submission: str


# What operators do.


@record
class JobRevived(Event):
    """A dead letter is sent again."""

    job: str


# What workers report about a job they hold.


@record
class JobReport(Event):
    job: str
    attempt: int


@record
class JobRunning(JobReport):
    """Sent when a job starts and every few seconds after, so silence means a dead worker."""

    stalled_ms: int
    waiting_for: Service | None


@record
class JobFailed(JobReport):
    """`error` is the exception's class. Its message could quote the meeting, so it stays out."""

    error: str


@record
class JobReturned(JobReport):
    """The worker hands the job back unfinished: it is stopping, or has met an outage."""


# Results.


@record
class UploadSplit(Event):
    run: int
    last_seq: int


@record
class WindowTranscribed(Event):
    run: int
    window: int
    revision: int


@record
class StoredRun:
    run: int
    chunks: int
    highest_seq: int
    end_ms: int


@record
class MeetingSealed(Event):
    """No more audio is accepted, and `runs` is all that the object store holds."""

    runs: list[StoredRun]


@record
class WindowRef:
    run: int
    window: int


@record
class WindowRevision(WindowRef):
    revision: int


@record
class DeletionRefused(JobReport):
    """PostgreSQL has no transcript for windows that were reported as transcribed."""

    missing: list[WindowRef]


@record
class AudioDeleted(Event):
    pass


@record
class AudioTrimmed(Event):
    """All but the chunks has been deleted."""

    job: str


@record
class AudioAssembled(Event):
    offsets_ms: list[int]  # Where each run starts in the file.


@record
class DiarizationSubmitted(Event):
    """pyannoteAI has taken the file on."""

    submission: str


@record
class DiarizerAway(JobReport):
    """pyannoteAI cannot be reached, or asks for a pause."""


@record
class Diarized(Event):
    """`hint` is the fix for `problem`, for people to read."""

    speakers: int
    problem: SpeakersProblem | None = None
    hint: str = ""


@record
class MinutesWritten(Event):
    """The request is answered. A meeting with no speech is answered with no minutes."""

    request: int


@record
class MinutesFailed(JobReport):
    """`hint` is the fix, for people to read. It never quotes the model's server."""

    problem: MinutesProblem
    hint: str


@record
class WebhookDelivered(Event):
    job: str
