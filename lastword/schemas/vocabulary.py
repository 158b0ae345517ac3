"""The closed sets of words that messages, rows and the API share."""

from enum import StrEnum


class State(StrEnum):
    NOT_STARTED = "not_started"
    IN_PROGRESS = "in_progress"
    PAUSED = "paused"
    ENDED = "ended"
    DIARIZING = "diarizing"
    AWAITING_SPEAKERS = "awaiting_speakers"
    SUMMARIZING = "summarizing"
    AWAITING_REVIEW = "awaiting_review"
    CONFIRMED = "confirmed"
    FAILED = "failed"


RECORDING_STATES = (State.NOT_STARTED, State.IN_PROGRESS, State.PAUSED)


class Service(StrEnum):
    """What a job can be waiting for."""

    DATABASE = "database"
    KAFKA = "kafka"
    OBJECT_STORE = "object_store"
    DISK_SPACE = "disk_space"
    RECOGNISER = "recogniser"
    TRANSCRIPTION_SERVER = "transcription_server"


class Failure(StrEnum):
    """Why a meeting is `failed`."""

    UPLOAD = "upload"
    FINALIZING = "finalizing"
    MINUTES = "minutes"


class Abandonment(StrEnum):
    """Why audio was let go before it was all transcribed."""

    OWNER = "owner"
    MAX_AGE = "max_age"


class GapCause(StrEnum):
    AUDIO_MISSING = "audio_missing"  # It never arrived, or arrived damaged.
    NOT_TRANSCRIBED = "not_transcribed"


class UploadProblem(StrEnum):
    TRUNCATED = "upload_truncated"
    TOO_LONG = "upload_too_long"


class SpeakersProblem(StrEnum):
    """Why a meeting went on without speakers."""

    NO_MODEL = "speakers_no_model"
    FAILED = "speakers_failed"
    SKIPPED = "speakers_skipped"  # The audio had to go first.


class MinutesProblem(StrEnum):
    QUOTA = "minutes_quota"
    UNREACHABLE = "minutes_unreachable"
    EMPTY = "minutes_empty"
    ERROR = "minutes_error"


class ChangeKind(StrEnum):
    TITLE = "title"
    SPEAKER_NAME = "speaker_name"
    SPEAKERS_MERGED = "speakers_merged"
    SEGMENT_TEXT = "segment_text"
    SEGMENT_SPEAKER = "segment_speaker"
    MINUTES_ITEM = "minutes_item"
    MINUTES_REGENERATED = "minutes_regenerated"


class WebhookEvent(StrEnum):
    TRANSCRIPT_COMPLETE = "transcript.complete"
    SPEAKERS_READY = "speakers.ready"
    MINUTES_READY = "minutes.ready"
    AUDIO_DELETED = "audio.deleted"
    FAILED = "meeting.failed"
