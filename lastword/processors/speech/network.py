"""Whisper's own passes, each callable alone so that one encoding serves all the others."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from numpy.typing import NDArray

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.activity import Span
from lastword.processors.speech.device import device, threads
from lastword.processors.speech.lines import UNSPACED
from lastword.processors.speech.models import FIX, ModelError, fetch_model, model_name
from lastword.schemas.settings import Settings

Encoding: TypeAlias = NDArray[np.floating[Any]]
"""The encoder's output: one row for each STEP_MS of its input."""

STEP_MS = 20
INPUT_MS = 30_000
# Whisper was trained on full inputs, but a few seconds of speech do as well in half of one, at a
# third of the cost. Other lengths save little: they cannot share a batch or reuse buffers.
SHORT_AUDIO_MS, SHORT_INPUT_MS = 12_000, 15_000
MAX_TOKENS = 224
BEAMS = 5
# A CPU's batch is bounded by memory: about 150 MB an input with Whisper small.
BATCH_SIZES = {"cpu": 2, "cuda": 16}
COMPUTE_TYPES = {"cpu": "int8", "cuda": "float16"}


@dataclass(frozen=True)
class Input:
    encoding: Encoding
    length_ms: int
    """The audio's length, without the silence that fills the rest of the encoding."""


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
    def __init__(self, settings: Settings) -> None:
        folder, where = fetch_model(settings), device(settings)
        self.batch_size = BATCH_SIZES[where]
        self._on_gpu = where == "cuda"
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder),
                device=where,
                compute_type=COMPUTE_TYPES[where],
                intra_threads=threads(settings),
            )
            self._vocabulary = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # The tokenizer raises nothing narrower.
            raise ModelError(
                f"Cannot load {model_name(settings)} on {where} ({' '.join(str(error).split())}): "
                f"check {folder} and LASTWORD_WHISPER_DEVICE, or {FIX}."
            ) from error
        self.multilingual: bool = self._model.is_multilingual
        self._features = FeatureExtractor(feature_size=self._model.n_mels)
        self._suppressed = [-1, *self._tokenizer("en").non_speech_tokens]

    def encode(self, samples: Samples, *, thorough: bool = False) -> Input:
        """Encode `samples`, filled with silence to the full length if `thorough` or on a GPU."""
        is_short = len(samples) <= SHORT_AUDIO_MS * SAMPLES_PER_MS
        length_ms = SHORT_INPUT_MS if is_short and not (thorough or self._on_gpu) else INPUT_MS
        padded = np.pad(samples, (0, length_ms * SAMPLES_PER_MS - len(samples)))
        features = _stacked([self._features(padded, padding=0)])
        encoding = np.array(self._model.encode(features, to_cpu=self._on_gpu))[0]
        return Input(encoding, len(samples) // SAMPLES_PER_MS)

    def languages(self, source: Input, span: Span) -> dict[str, float]:
        """The chance of each language in one part of an input."""
        # Shown only a part's rows, the decoder judges that part, for a fiftieth of the cost of
        # encoding it alone. It is surer with some of the closing silence that it was trained on.
        rows = source.encoding[span.start_ms // STEP_MS : span.end_ms // STEP_MS]
        part = np.concatenate([rows, source.encoding[-1000 // STEP_MS :]])
        chances = self._model.detect_language(_stacked([part]))[0]
        return {token.strip("<|>"): chance for token, chance in chances}

    def decode(self, inputs: Sequence[Input], language: str, *, timed: bool) -> list[Decoding]:
        """Decode by beam search. With `timed`, Whisper writes timestamps between sentences."""
        return [
            decoding
            for _, alike in itertools.groupby(inputs, lambda source: len(source.encoding))
            for decoding in self._decode_batch(list(alike), language, timed)
        ]

    def _decode_batch(self, inputs: Sequence[Input], language: str, timed: bool) -> list[Decoding]:
        tokenizer = self._tokenizer(language)
        prompt = tokenizer.sot_sequence + ([] if timed else [tokenizer.no_timestamps])
        # A loop writes until it is stopped. No language needs 30 tokens a second.
        limit = min(MAX_TOKENS, 16 + 30 * max(source.length_ms for source in inputs) // 1000)
        results = self._model.generate(
            _stacked([source.encoding for source in inputs]),
            [prompt] * len(inputs),
            beam_size=BEAMS,
            max_length=2 * limit,  # CTranslate2 keeps half for the prompt.
            suppress_tokens=self._suppressed,
            return_no_speech_prob=True,
        )
        return [
            Decoding(
                self._aligned(source, result.sequences_ids[0], tokenizer),
                finished=len(result.sequences_ids[0]) < limit - 1,
                no_speech=result.no_speech_prob,
            )
            for source, result in zip(inputs, results, strict=True)
        ]

    def _aligned(self, source: Input, tokens: list[int], tokenizer: Tokenizer) -> list[Guess]:
        tokens = [token for token in tokens if token < tokenizer.eot]
        if not tokens:
            return []
        (alignment,) = self._model.align(
            _stacked([source.encoding]), tokenizer.sot_sequence, [tokens], source.length_ms // 10
        )
        token_indices, steps = np.array(alignment.alignments).T
        starts_ms = steps[np.searchsorted(token_indices, range(len(tokens) + 1))] * STEP_MS
        guesses: list[Guess] = []
        first = 0
        for text, length in split_words(tokens, tokenizer):
            end = first + length
            if any(letter.isalnum() for letter in text):
                span = Span(int(starts_ms[first]), int(starts_ms[end]))
                chance = float(np.mean(alignment.text_token_probs[first:end]))
                guesses.append(Guess(span, text, chance))
            elif guesses:  # Punctuation takes the time of the pause after it, so it is given none.
                guesses[-1] = replace(guesses[-1], text=guesses[-1].text + text)
            first = end
        return guesses

    def knows(self, language: str) -> bool:
        return self._vocabulary.token_to_id(f"<|{language}|>") is not None

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._vocabulary, self.multilingual, "transcribe", language)


def split_words(tokens: list[int], tokenizer: Tokenizer) -> list[tuple[str, int]]:
    """Each word or mark of punctuation, with its number of tokens.

    The tokenizer starts a new piece at any punctuation, even within " a.m" or " $3.5".
    """
    words: list[tuple[str, int]] = []
    for text, own in zip(*tokenizer.split_to_word_tokens(tokens), strict=True):
        length = len(own)
        joins = any(map(str.isalnum, text)) and not text[0].isspace()
        if words and joins and not UNSPACED.search(words[-1][0] + text):
            before, tokens_before = words.pop()
            text, length = before + text, tokens_before + length
        words.append((text, length))
    return words


def _stacked(arrays: Sequence[NDArray[np.floating[Any]]]) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(np.stack(arrays)))
