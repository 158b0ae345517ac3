"""What a sentence's wording says that it does."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol


class Kind(Enum):
    DECISION = auto()
    PROPOSAL = auto()  # A decision, if the next speaker agrees.
    PROMISE = auto()  # An action for its speaker.
    TASK = auto()  # An action for someone else, or for the group.
    REQUEST = auto()  # An action for the next speaker, if they agree.


@dataclass(frozen=True)
class Cue:
    kind: Kind
    owner: str | None = None  # A name that was said.
    due: str | None = None


class Wording(Protocol):
    """What a language's module can tell of a sentence."""

    def read(self, text: str) -> Cue | None: ...

    def due(self, text: str) -> str | None: ...

    def asks(self, text: str) -> bool: ...

    def assents(self, text: str) -> bool:
        """Whether it is wholly a yes, or a yes and a promise."""

    def objects(self, text: str) -> bool:
        """Whether it would take back a yes that came just before it."""

    def adds_work(self, reply: str, request: str) -> bool:
        """Whether a yes also promises something that was not asked for."""

    def is_aside(self, text: str) -> bool:
        """Whether it asks, supposes or runs the meeting, rather than states anything."""
