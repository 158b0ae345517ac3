"""Whisper's own passes, each callable alone so that one encoding serves all the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.activity import Span
from lastword.processors.speech.device import device, threads
from lastword.processors.speech.engine import STEP_MS, Engine, Manner, Writing
from lastword.processors.speech.engine import Input as Input
from lastword.processors.speech.models import FIX, ModelError, fetch_model, model_name
from lastword.processors.speech.tokens import Tokens
from lastword.schemas.settings import Settings

BEAMS = 5
MAX_HINT_TOKENS = 100


@dataclass(frozen=True)
class Guess:
    """A word as Whisper gave it, not yet checked."""

    span: Span
    text: str
    chance: float


@dataclass(frozen=True)
class Decoding:
    guesses: list[Guess]
    finished: bool
    """False if Whisper was still writing when it ran out of tokens."""
    no_speech: float
    """Whisper's chance that the input holds no speech."""


class Network:
    """Any number of threads may use one at once."""

    def __init__(self, settings: Settings) -> None:
        folder = fetch_model(settings)
        try:
            self.tokens = Tokens(folder)
            self.engine = _engine(settings, folder, self.tokens)
        except Exception as error:  # The tokenizer raises nothing narrower.
            raise ModelError(
                f"Cannot load {model_name(settings)} on {device(settings)} "
                f"({' '.join(str(error).split())}): "
                f"check {folder} and LASTWORD_WHISPER_DEVICE, or {FIX}."
            ) from error
        self.multilingual = self.tokens.multilingual

    def encode(self, samples: Samples, *, thorough: bool = False) -> Input:
        """Encode up to 29 s. On a CPU the cost follows the length, unless `thorough`."""
        return Input(self.engine.encode(samples, thorough=thorough), len(samples) // SAMPLES_PER_MS)

    def languages(self, source: Input, span: Span) -> dict[str, float]:
        """The chance of each language in one part of an input."""
        return self.languages_of_each(source, [span])[0]

    def languages_of_each(self, source: Input, spans: Sequence[Span]) -> list[dict[str, float]]:
        # Shown only a part's rows, the decoder judges that part, for a sliver of the cost of
        # encoding it alone. It is surer with some of the closing silence that it was trained on.
        parts = [slice(span.start_ms // STEP_MS, span.end_ms // STEP_MS) for span in spans]
        return self.engine.languages(source, parts)

    def decode(
        self,
        inputs: Sequence[Input],
        language: str,
        *,
        timed: bool,
        beams: int = BEAMS,
        hints: Sequence[str] = (),
        after: str = "",
        progress: Callable[[], None] = lambda: None,
    ) -> list[Decoding]:
        """Decode by beam search. With `timed`, Whisper writes timestamps between sentences.

        It is told that the `hints` were just said: as many of the first as it has room for.
        Or it is told that it goes on `after` some text, in mid-sentence.
        """
        favoured = tuple(tuple(self.tokens.of_text(f" {hint}")) for hint in hints)
        context = self._context(hints, after)
        manner = Manner(self.tokens.opening(language), context, timed, beams, favoured)
        return [
            Decoding(self.guesses(writing, language), writing.finished, writing.no_speech)
            for writing in self.engine.write(inputs, manner, progress)
        ]

    def guesses(self, writing: Writing, language: str) -> list[Guess]:
        guesses: list[Guess] = []
        first = 0
        for text, length in self.tokens.words(list(writing.tokens), language):
            end = first + length
            if any(letter.isalnum() for letter in text):
                span = Span(writing.starts[first] * STEP_MS, writing.starts[end] * STEP_MS)
                guesses.append(Guess(span, text, float(np.mean(writing.chances[first:end]))))
            elif guesses:  # Punctuation takes the time of the pause after it, so it is given none.
                guesses[-1] = replace(guesses[-1], text=guesses[-1].text + text)
            first = end
        return guesses

    def _context(self, hints: Sequence[str], after: str) -> tuple[int, ...]:
        if after:
            return (self.tokens.earlier, *self.tokens.of_text(f" {after}")[-MAX_HINT_TOKENS:])
        if not hints:
            return ()
        text = self.tokens.of_text(f" {', '.join(hints)}")[:MAX_HINT_TOKENS]
        return (self.tokens.earlier, *text, *self.tokens.of_text("."))


def _engine(settings: Settings, folder: Path, tokens: Tokens) -> Engine:
    if device(settings) == "cuda":
        from lastword.processors.speech.cuda import CudaEngine

        return CudaEngine(folder, tokens)
    from lastword.processors.speech.cpu.engine import CpuEngine

    return CpuEngine(folder, tokens, settings.cache_dir / "models", threads(settings))
