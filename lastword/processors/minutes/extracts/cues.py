"""What a sentence's wording says that it does."""

from dataclasses import dataclass
from enum import Enum, auto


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
