"""One meeting's row in the table. It holds ranges and counts, never a list of chunks."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from lastword.schemas.commands import Announcement, MeetingStatus
from lastword.schemas.events import WindowRef, WindowRevision
from lastword.schemas.vocabulary import (
    Abandonment,
    Failure,
    MinutesProblem,
    Service,
    SpeakersProblem,
)
from lastword.streams.meeting.stretches import Stretch


class Kind(StrEnum):
    SPLIT = "split"
    WINDOW = "window"
    SEAL = "seal"
    FINALIZE = "finalize"
    ASSEMBLE = "assemble"
    SUBMIT = "submit"
    DIARIZE = "diarize"
    TRIM = "trim"
    DELETE = "delete"
    MINUTES = "minutes"
    WEBHOOK = "webhook"


class Phase(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    RETRYING = "retrying"
    GIVEN_UP = "given_up"


@dataclass(kw_only=True)
class Job:
    id: str
    kind: Kind
    run: int = 0
    window: int | None = None
    revision: int = 0
    phase: Phase = Phase.QUEUED
    since_ms: int = 0  # When it was last sent, heard from, or failed.
    waiting_for: Service | None = None
    attempt: int = 0  # Tells a current report from a stale one. The three counts below set limits.
    errors: int = 0
    reclaims: int = 0
    overdues: int = 0
    outage_since_ms: int | None = None  # Of an outside service, for which the wait has a limit.
    unheard: list[int] = field(default_factory=list)  # Reclaimed attempts, which may yet speak.
    doubted: bool = False  # Its last worker is silent, and is given one more wait.
    announcement: Announcement | None = None

    @property
    def in_flight(self) -> bool:
        return self.phase in (Phase.QUEUED, Phase.RUNNING)


@dataclass(kw_only=True)
class Run:
    index: int
    is_upload: bool = False
    heard_at_ms: int
    closed_at_ms: int | None = None
    last_seq: int | None = None  # As named by the recorder.
    stretches: list[Stretch] = field(default_factory=list)
    revision: int = 0  # Grows with each change to the audio.
    windows: int = 0
    unsettled: list[int] = field(default_factory=list)
    lost: list[int] = field(default_factory=list)  # Settled as gaps.
    redone: list[WindowRevision] = field(default_factory=list)  # Older transcripts are void.

    @property
    def is_open(self) -> bool:
        return self.closed_at_ms is None

    @property
    def tail(self) -> int:
        return self.windows - 1

    @property
    def end_ms(self) -> int:
        return max((stretch.end_ms or 0 for stretch in self.stretches), default=0)

    @property
    def highest_seq(self) -> int:
        return self.stretches[-1].last_seq if self.stretches else -1

    @property
    def chunks(self) -> int:
        return sum(stretch.last_seq - stretch.first_seq + 1 for stretch in self.stretches)

    @property
    def may_flush(self) -> bool:
        return self.last_seq is None and not self.is_upload

    @property
    def lacks_last_chunks(self) -> bool:
        return self.last_seq is not None and self.highest_seq < self.last_seq

    @property
    def lacks_chunks(self) -> bool:
        return self.lacks_last_chunks or self.chunks <= self.highest_seq


@dataclass(kw_only=True)
class Meeting:
    id: str
    window_ms: int  # Fixed for the meeting's life, whatever the setting becomes.
    now_ms: int
    wake_at_ms: int | None = None  # The next deadline, when a tick is due.
    # Where the last event that was applied lies, so that a redelivered one is skipped.
    log_partition: int = 0
    log_offset: int = -1

    active_at_ms: int
    first_audio_at_ms: int | None = None
    ended_at_ms: int | None = None
    outage_over_at_ms: int | None = (
        None  # When a recorder could last send again, as far as is known.
    )
    sealed: bool = False
    erased: bool = False
    audio_overdue: bool = False
    audio_deleted_at_ms: int | None = None
    failure: Failure | None = None
    abandonment: Abandonment | None = None
    windows_abandoned: int = 0
    redos: int = 0  # How often PostgreSQL lacked transcripts, which were then made again.

    keep_audio_ms: int | None = None  # None unless, and once no longer, it is to be kept.
    kept_until_ms: int | None = None
    trimmed: bool = False

    assembled_offsets_ms: list[int] | None = None
    submitted_at_ms: int | None = None  # To pyannoteAI.
    submission_answered: bool = False
    diarized_at_ms: int | None = None  # When diarization finished, failed or was skipped.
    speakers: int = 0
    speakers_problem: SpeakersProblem | None = None
    speakers_hint: str = ""
    speakers_confirmed: bool = False

    minutes_request: int = 0
    minutes_answered: int = -1
    minutes_problem: MinutesProblem | None = None
    minutes_hint: str = ""
    confirmed: bool = False

    announced: list[str] = field(default_factory=list)  # The latest of each kind of webhook.

    # For the metrics. No rule reads them.
    transcribed_at_ms: int | None = None
    retries: int = 0
    reclaims: int = 0

    runs: list[Run] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    status: MeetingStatus | None = None  # As last published.

    @property
    def ended(self) -> bool:
        return self.ended_at_ms is not None

    @property
    def open_run(self) -> Run | None:
        return next((run for run in self.runs if run.is_open), None)

    @property
    def unsettled_windows(self) -> int:
        return sum(len(run.unsettled) for run in self.runs)

    @property
    def lost_windows(self) -> list[WindowRef]:
        return [WindowRef(run=run.index, window=window) for run in self.runs for window in run.lost]

    @property
    def transcription_complete(self) -> bool:
        return self.ended and self.open_run is None and self.sealed and not self.unsettled_windows

    @property
    def diarized(self) -> bool:
        return self.diarized_at_ms is not None

    @property
    def audio_is_needed(self) -> bool:
        return not (self.transcription_complete and self.diarized)

    @property
    def audio_is_kept(self) -> bool:
        return self.keep_audio_ms is not None and not self.audio_is_needed

    @property
    def submission(self) -> str:
        return f"{Kind.SUBMIT}-r{self.revision}"

    @property
    def minutes_pending(self) -> bool:
        return self.minutes_answered < self.minutes_request and not (self.failure or self.erased)

    @property
    def revision(self) -> int:
        return sum(run.revision for run in self.runs)

    def job_of(self, *kinds: Kind) -> Job | None:
        return next((job for job in self.jobs if job.kind in kinds), None)

    def drop_jobs(self, *kinds: Kind) -> None:
        self.jobs = [job for job in self.jobs if job.kind not in kinds]

    def job(self, job_id: str) -> Job | None:
        return next((job for job in self.jobs if job.id == job_id), None)

    def copy(self) -> Self:
        runs = [replace(run, unsettled=[*run.unsettled], lost=[*run.lost]) for run in self.runs]
        return replace(self, runs=runs, jobs=[replace(job) for job in self.jobs])
