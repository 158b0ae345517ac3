"""Every metric. A label takes its values from a closed set, so none can hold an id or a word."""

from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import Literal

from lastword.gateway.admission import Kind
from lastword.schemas.topics import QUEUES, Group
from lastword.schemas.vocabulary import GapCause, Service, State
from lastword.storage.sweeps import Stray

BOUNDS_S = (2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 14400)


class Source(StrEnum):
    RECORDING = "recording"
    UPLOAD = "upload"


@dataclass(frozen=True)
class Label:
    name: str
    values: tuple[str, ...]


_QUEUE = Label("queue", tuple(topic for topics in QUEUES.values() for topic in topics))
_SOURCE = Label("source", tuple(Source))
_SERVER = Label("service", (Service.DATABASE, Service.KAFKA, Service.OBJECT_STORE))


class Metric(Enum):
    SERVICE_UP = "gauge", "1 if this gateway can use the service.", _SERVER
    CONSUMERS = "gauge", "Processes that have partitions to read.", Label("group", tuple(Group))
    STREAM_STALLED = "gauge", "1 if the stream processor is stalled, or keeps restarting."
    QUEUE_LAG = "gauge", "Messages that no consumer has taken yet.", _QUEUE
    QUEUE_TAKEN_TOTAL = "counter", "Messages that have been taken.", _QUEUE
    OUTBOX_EVENTS = "gauge", "Events that PostgreSQL has accepted and Kafka has not."
    MEETINGS = "gauge", "Meetings in each state.", Label("state", tuple(State))
    MEETINGS_WAITING = (
        "gauge",
        "Meetings with a job that is waiting out an outage.",
        Label("service", tuple(Service)),
    )
    END_TO_TRANSCRIPT_SECONDS = "histogram", "From End until transcription was complete.", _SOURCE
    END_TO_DELETION_SECONDS = "histogram", "From End until the audio was deleted.", _SOURCE
    OLDEST_AUDIO_SECONDS = "gauge", "The longest time since End for which audio is still held."
    MEETINGS_WITH_GAPS_TOTAL = "counter", "Meetings whose audio was deleted with gaps left."
    GAP_SECONDS_TOTAL = "counter", "The length of those gaps.", Label("cause", tuple(GapCause))
    RETRIES_TOTAL = "counter", "Jobs that were tried again after an error."
    RECLAIMS_TOTAL = "counter", "Jobs that were taken back from a silent worker."
    DEAD_LETTERS_TOTAL = "counter", "Jobs that ran out of attempts, and rejected messages."
    ALERTS_TOTAL = "counter", "Alerts that the rules have raised about single meetings."
    STRAY_MEETINGS = (
        "gauge",
        "Meetings whose audio the last sweep found and had to leave.",
        Label("kind", tuple(Stray)),
    )
    SWEPT_MEETINGS_TOTAL = "counter", "Times that a sweep deleted a finished meeting's audio."
    SWEEP_AGE_SECONDS = "gauge", "Time since a sweep last got to its end."
    OVERLOAD_REFUSALS_TOTAL = (
        "counter",
        "Requests that this gateway has had no room for since it started.",
        Label("kind", tuple(Kind)),
    )

    def __init__(
        self, kind: Literal["gauge", "counter", "histogram"], help: str, label: Label | None = None
    ) -> None:
        self.kind, self.help, self.label = kind, help, label

    @property
    def full_name(self) -> str:
        return f"lastword_{self.name.lower()}"
