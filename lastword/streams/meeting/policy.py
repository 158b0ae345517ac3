from dataclasses import dataclass, field
from typing import Self

from lastword.schemas.message import Message, record
from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import WebhookEvent


@dataclass(frozen=True)
class Policy:
    """The durations and counts in the rules. docs/configuration.md explains each."""

    window_ms: int
    window_retry_ms: tuple[int, ...]
    error_retry_ms: tuple[int, ...]
    reclaims: int
    flush_grace_ms: int
    finish_wait_ms: int
    resend_ms: int
    dead_worker_ms: int
    overdue_ms: int
    idle_run_ms: int
    idle_meeting_ms: int
    audio_alert_ms: int
    max_audio_age_ms: int | None
    windows_at_once: int
    diarizer: str
    speakers_wait_ms: int
    llm_retry_ms: int
    llm_wait_ms: int
    hosted_retry_ms: int = 60_000
    hosted_wait_ms: int = 1_800_000
    webhook_events: list[WebhookEvent] = field(default_factory=list)
    webhook_retry_ms: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        def ms(seconds: float) -> int:
            return round(seconds * 1000)

        return cls(
            window_ms=ms(settings.window_s),
            window_retry_ms=tuple(map(ms, settings.window_retry_s)),
            error_retry_ms=tuple(map(ms, settings.error_retry_s)),
            reclaims=settings.reclaims,
            flush_grace_ms=ms(settings.flush_grace_s),
            finish_wait_ms=ms(settings.finish_wait_s),
            resend_ms=ms(settings.resend_s),
            dead_worker_ms=ms(settings.dead_worker_s),
            overdue_ms=ms(settings.overdue_s),
            idle_run_ms=ms(settings.idle_run_s),
            idle_meeting_ms=ms(settings.idle_meeting_s),
            audio_alert_ms=ms(settings.audio_alert_s),
            max_audio_age_ms=ms(settings.max_audio_age_s) if settings.max_audio_age_s else None,
            windows_at_once=settings.windows_at_once,
            diarizer=settings.diarizer,
            speakers_wait_ms=ms(settings.speakers_wait_s),
            llm_retry_ms=ms(settings.llm_retry_s),
            llm_wait_ms=ms(settings.llm_wait_s),
            hosted_retry_ms=ms(settings.pyannoteai_retry_s),
            hosted_wait_ms=ms(settings.pyannoteai_wait_s),
            webhook_events=list(settings.webhook_events) if settings.webhook_url else [],
            webhook_retry_ms=list(map(ms, settings.webhook_retry_s)),
        )


@record
class PolicyApplied(Message):
    """The policy that decides a partition's events, from this meeting's at `offset` onwards."""

    partition: int
    offset: int
    policy: Policy
