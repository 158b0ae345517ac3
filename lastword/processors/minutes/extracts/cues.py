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

    def assents(self, text: str) -> bool: ...

    def is_aside(self, text: str) -> bool:
        """Whether it asks, supposes or runs the meeting, rather than states anything."""
