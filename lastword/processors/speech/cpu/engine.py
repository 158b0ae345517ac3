"""The engine for a CPU."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.cpu.search import search
from lastword.processors.speech.cpu.sessions import open_sessions
from lastword.processors.speech.cpu.steps import Steps
from lastword.processors.speech.cpu.weights import Weights
from lastword.processors.speech.engine import (
    CLOSING_STEPS,
    INPUT_MS,
    STEP_MS,
    Encoding,
    Engine,
    Input,
    Manner,
    Writing,
)
from lastword.processors.speech.tokens import Tokens

STEP = STEP_MS * SAMPLES_PER_MS
ALL_STEPS = INPUT_MS // STEP_MS
# Whisper was trained on inputs filled to 30 s with silence, and loops without it. But silence is
# all alike, so past its first second each eighth step can stand for the others.
SILENCE_STRIDE = 8


class CpuEngine(Engine):
    batch_size = 4

    def __init__(self, model: Path, tokens: Tokens, cache: Path, threads: int) -> None:
        self.at_once = threads
        self._tokens = tokens
        self._sessions = open_sessions(model, cache, threads)
        mels = Weights(model / "model.bin")["encoder/conv1/weight"].shape[1]
        self._features = FeatureExtractor(feature_size=mels)

    def encode(self, samples: Samples, *, thorough: bool) -> Encoding:
        steps = min(len(samples) // STEP + CLOSING_STEPS, ALL_STEPS)
        features = self._features(np.pad(samples, (0, steps * STEP - len(samples))), padding=0)
        silence = np.arange(ALL_STEPS - 1, steps - 1, -1 if thorough else -SILENCE_STRIDE)[::-1]
        positions = np.r_[:steps, silence]
        feeds = {
            "features": features[None],
            # The very last step is marked by the convolutions' edge.
            "steps": np.r_[: steps - 1, np.full(len(silence), steps - 2), steps - 1],
            "positions": positions,
            "log_counts": np.log(np.diff(positions, prepend=-1), dtype=np.float32)[:, None],
        }
        encoding: Encoding = self._sessions.encoder.run(None, feeds)
        return encoding

    def languages(self, source: Input, parts: Sequence[slice]) -> list[dict[str, float]]:
        steps = Steps(self._sessions.decoder, [source.encoding])
        steps.hears = steps.hears.repeat(len(parts), axis=1)
        for hears, part in zip(steps.hears[0], parts, strict=True):
            hears[: part.start] = hears[part.stop : source.steps] = False
        starts = np.full((1, len(parts)), self._tokens.start)
        log_chances, _ = steps.take(starts, np.eye(len(parts), dtype=bool)[None])
        languages = self._tokens.languages
        chances = np.exp(log_chances[0][:, list(languages.values())], dtype=float)
        return [dict(zip(languages, (row / row.sum()).tolist(), strict=True)) for row in chances]

    def write(
        self, sources: Sequence[Input], manner: Manner, progress: Callable[[], None]
    ) -> list[Writing]:
        steps = Steps(self._sessions.decoder, [source.encoding for source in sources])
        return search(steps, sources, manner, self._tokens, progress)
