"""What a recogniser is asked, and what it answers. Times count from the first sample given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from lastword.audio.terms import Samples


@dataclass(frozen=True)
class Word:
    """A word with its punctuation and its leading space, so that words join into a line."""

    start_ms: int
    end_ms: int
    text: str


@dataclass(frozen=True)
class Line:
    """About one sentence, in one language, never over 20 s."""

    start_ms: int
    end_ms: int
    text: str
    language: str
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Heard:
    """Lines in order, and the stretches of clear speech that gave no usable text.

    Silence, noise and music are in neither list.
    """

    lines: list[Line]
    unheard: list[tuple[int, int]]


class Recogniser(Protocol):
    at_once: int = 1
    """How many windows it gains from being given at once, each from a thread of its own."""

    def transcribe(
        self,
        samples: Samples,
        *,
        language: str | None,
        spoken: Mapping[str, int],
        progress: Callable[[], None],
        vocabulary: Sequence[str] = (),
    ) -> Heard:
        """Transcribe one window, mono at 16 kHz. The same arguments give the same result.

        With no `language` it is detected turn by turn, leaning on `spoken`: the milliseconds of
        speech per language earlier in the meeting. `vocabulary` holds names and jargon, any
        number of them. `progress` is called between passes through the model, and may block.
        """

    def check(self) -> None:
        """Make one small pass through the model, and raise if it fails on everything."""
