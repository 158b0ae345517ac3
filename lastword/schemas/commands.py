"""What the rules put out: work for the processors, and news for everyone else."""

from dataclasses import field

from lastword.schemas.events import WindowRef, WindowRevision
from lastword.schemas.message import Message, record
from lastword.schemas.vocabulary import (
    Abandonment,
    Failure,
    MinutesProblem,
    Service,
    SpeakersProblem,
    State,
    WebhookEvent,
)

# Neighbouring windows meet in a pause, which is looked for this far ahead of their nominal edge.
EDGE_ZONE_MS = 12_000


@record
class Command(Message):
    """One attempt at a job. It may be delivered more than once."""

    job: str
    attempt: int


@record
class SplitUpload(Command):
    run: int


@record
class TranscribeWindow(Command):
    """Transcribe a window from the chunks up to `through_seq`. A tail runs to the audio's end."""

    run: int
    window: int
    revision: int
    window_ms: int
    is_tail: bool
    through_seq: int


@record
class TranscribeUploadWindow(TranscribeWindow):
    """The same work in a queue of its own, so that a long file never delays a live meeting."""


@record
class FinalizeWindow(TranscribeWindow):
    """The same work after the seal: the tail, or the last try of a window with no transcript."""


@record
class SealMeeting(Command):
    runs: int | None = None  # How many the rules have heard of.


@record
class EmbedVoices(Command):
    run: int
    window: int


@record
class AssembleAudio(Command):
    runs: int


@record
class SubmitDiarization(Command):
    """Give pyannoteAI the address of the assembled file."""


@record
class Diarize(Command):
    """From the assembled file if there are offsets into one, else from the windows' voices."""

    assembled_offsets_ms: list[int] | None
    submission: str | None = None  # The job that gave the file to pyannoteAI, which has the result.


@record
class GenerateMinutes(Command):
    request: int


@record
class DeleteAudio(Command):
    """PostgreSQL must hold every run's `windows`, except the `lost` ones, or show an erasure."""

    windows: list[int]
    lost: list[WindowRef]
    redone: list[WindowRevision]  # These must be stored at this revision or a later one.
    erased: bool
    # Each run's. A later transcript means that this command was refused, and work has begun again.
    revisions: list[int] = field(default_factory=list)
    spare_chunks: bool = False  # They are kept for people to listen to.


@record
class Announcement:
    """What a webhook says. It is the same at every attempt."""

    event: WebhookEvent
    at_ms: int
    status_version: int  # From this one on, the API agrees with it.
    failure: Failure | None


@record
class DeliverWebhook(Command):
    announcement: Announcement


@record
class MeetingStatus(Message):
    """What people are shown about the work on a meeting. The highest version wins."""

    version: int
    state: State
    transcript_complete: bool
    audio_deleted_at_ms: int | None
    audio_overdue: bool
    windows: int
    windows_settled: int
    windows_given_up: int
    windows_abandoned: int
    windows_retrying: int
    awaiting_chunks: bool
    upload_unfinished: bool
    waiting_for: Service | None
    failure: Failure | None
    abandonment: Abandonment | None
    speakers_problem: SpeakersProblem | None
    speakers_hint: str
    minutes_request: int
    minutes_problem: MinutesProblem | None
    minutes_hint: str
    audio_is_kept: bool = False  # On purpose: the work on it is done.
    audio_kept_until_ms: int | None = None  # Afterwards, when that ended.
    # For the metrics.
    ended_at_ms: int | None = None
    transcribed_at_ms: int | None = None
    retries: int = 0
    reclaims: int = 0


@record
class Alert(Message):
    """Something that an operator should look at."""

    code: str
    detail: str


@record
class JobGivenUp(Message):
    """A dead letter: a job that is out of attempts."""

    job: str
    reason: str


@record
class MessageRejected(Message):
    """A dead letter: a message that could not be decoded or decided.

    It points at the message and does not copy it, since unknown bytes could be anything.
    """

    topic: str
    partition: int
    offset: int
    reason: str
