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


class Service(StrEnum):
    """What a job can be waiting for."""

    DATABASE = "database"
    KAFKA = "kafka"
    OBJECT_STORE = "object_store"
    DISK_SPACE = "disk_space"
    RECOGNISER = "recogniser"


class Failure(StrEnum):
    """Why a meeting is `failed`."""

    UPLOAD = "upload"
    FINALIZING = "finalizing"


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
