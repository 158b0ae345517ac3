"""What the minutes are made from, and the ways in which making them fails."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Line:
    id: str
    start_ms: int
    speaker: str | None  # "SPEAKER_01"
    language: str
    text: str


class Memo(Protocol):
    """Accepted answers, kept across attempts so that no part is paid for twice."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, answer: str) -> None: ...


class ModelFailure(Exception):
    """Its hint is logged and shown, so it never quotes the meeting, the server or the key."""

    def __init__(self, hint: str) -> None:
        super().__init__(hint)
        self.hint = hint


class OutOfQuota(ModelFailure):
    """Quota or credit is spent, and trying again will not help."""


class ModelUnreachable(ModelFailure):
    """No connection, a timeout, a rate limit, a 5xx or an overload."""


class EmptyAnswer(ModelFailure):
    """The model returned nothing, or nothing with valid evidence."""


class BadAnswer(ModelFailure):
    """Any other failure."""
