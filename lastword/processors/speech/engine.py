"""What runs Whisper's passes, on tokens and arrays. There is one for a CPU and one for a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from lastword.audio.terms import Samples

Encoding: TypeAlias = Sequence[NDArray[Any]]
"""What an engine's decoder needs: rows for the steps of the audio, then for closing silence."""

STEP_MS = 20
INPUT_MS = 30_000
CLOSING_STEPS = 1000 // STEP_MS
MAX_TOKENS = 224


@dataclass(frozen=True)
class Input:
    encoding: Encoding
    length_ms: int
    """The audio's length, without the silence that fills the rest of the encoding."""

    @property
    def steps(self) -> int:
        return max(self.length_ms // STEP_MS, 1)

    @property
    def max_tokens(self) -> int:
        # A loop writes until it is stopped. No language needs 30 tokens a second.
        return min(MAX_TOKENS, 16 + 30 * self.length_ms // 1000)


@dataclass(frozen=True)
class Manner:
    """How to decode."""

    start: tuple[int, ...]
    """The tokens that name the language and the task."""
    context: tuple[int, ...]
    """What comes before them: text that Whisper takes to have been said earlier."""
    timed: bool
    """Whether Whisper writes timestamps between sentences."""
    beams: int
    favoured: tuple[tuple[int, ...], ...] = ()
    """Series of tokens to prefer where they are plausible, if the engine can."""


@dataclass(frozen=True)
class Writing:
    """What Whisper wrote for one input, without its special tokens."""

    tokens: Sequence[int]
    chances: Sequence[float]
    starts: Sequence[int]
    """The step at which each token starts, and the one at which the last ends."""
    finished: bool
    no_speech: float


class Engine(Protocol):
    at_once: int
    batch_size: int

    def encode(self, samples: Samples, *, thorough: bool) -> Encoding:
        """If `thorough`, take no short cut."""

    def languages(self, source: Input, parts: Sequence[slice]) -> list[dict[str, float]]:
        """For each part of the encoding, the chance of each language."""

    def write(
        self, sources: Sequence[Input], manner: Manner, progress: Callable[[], None]
    ) -> list[Writing]:
        """Decode. `progress` is called wherever blocking in it holds up no other thread."""
