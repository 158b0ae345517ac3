"""The engine for a GPU: CTranslate2, with the inputs of all windows in hand decoded together."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.batcher import Batcher
from lastword.processors.speech.engine import (
    CLOSING_STEPS,
    INPUT_MS,
    Encoding,
    Engine,
    Input,
    Manner,
    Writing,
)
from lastword.processors.speech.tokens import Tokens


class CudaEngine(Engine):
    batch_size = 16
    at_once = 8  # A window has two or three inputs, and some windows are busy on the CPU.

    def __init__(self, model: Path, tokens: Tokens, device: str = "cuda") -> None:
        self._tokens = tokens
        self._on_gpu = device == "cuda"
        precision = "float16" if self._on_gpu else "int8"
        self._model = ctranslate2.models.Whisper(str(model), device, compute_type=precision)
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._batcher = Batcher(self._write_batch, self.batch_size)

    def encode(self, samples: Samples, *, thorough: bool) -> Encoding:
        padded = np.pad(samples, (0, INPUT_MS * SAMPLES_PER_MS - len(samples)))
        features = _stacked([self._features(padded, padding=0)])
        return [np.array(self._model.encode(features, to_cpu=self._on_gpu))[0]]

    def languages(self, source: Input, parts: Sequence[slice]) -> list[dict[str, float]]:
        (rows,) = source.encoding
        shown = (_stacked([np.concatenate([rows[part], rows[-CLOSING_STEPS:]])]) for part in parts)
        return [
            {token.strip("<|>"): chance for token, chance in self._model.detect_language(each)[0]}
            for each in shown
        ]

    def write(
        self, sources: Sequence[Input], manner: Manner, progress: Callable[[], None]
    ) -> list[Writing]:
        writings = self._batcher.run(sources, manner)
        progress()
        return writings

    def _write_batch(self, sources: list[Input], manner: Manner) -> list[Writing]:
        prompt = [*manner.context, *manner.start, *([] if manner.timed else [self._tokens.untimed])]
        limit = max(source.max_tokens for source in sources)
        results = self._model.generate(
            _stacked([source.encoding[0] for source in sources]),
            [prompt] * len(sources),
            beam_size=manner.beams,
            # CTranslate2 writes at most half of this, and the prompt must fit in the other half.
            max_length=2 * max(limit, len(prompt)),
            suppress_tokens=[-1, *self._tokens.not_speech],
            return_no_speech_prob=True,
        )
        return [self._aligned(*pair, manner) for pair in zip(sources, results, strict=True)]

    def _aligned(self, source: Input, result: Any, manner: Manner) -> Writing:
        finished = len(result.sequences_ids[0]) < source.max_tokens - 1
        text = [token for token in result.sequences_ids[0] if token < self._tokens.end]
        if not text:
            return Writing([], [], [0], finished, result.no_speech_prob)
        encoding = _stacked(source.encoding)
        (alignment,) = self._model.align(encoding, manner.start, [text], 2 * source.steps)
        token_numbers, steps = np.array(alignment.alignments).T
        starts = steps[np.searchsorted(token_numbers, range(len(text) + 1))].tolist()
        return Writing(text, alignment.text_token_probs, starts, finished, result.no_speech_prob)


def _stacked(arrays: Sequence[NDArray[Any]]) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(np.stack(arrays)))
