"""Whisper at its cheapest, since an utterance is heard again with every chunk."""

import numpy as np
from ctranslate2 import StorageView

from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors.speech.network import Decoding, Input, Network

# A quarter of the cost of Whisper's own 30 s. Cut to the length of the speech, it often loops.
INPUT_MS = 10_000
TOKENS_PER_S = 20


class QuickNetwork(Network):
    def encode_briefly(self, samples: Samples) -> Input:
        padded = np.pad(samples, (0, INPUT_MS * SAMPLES_PER_MS - len(samples)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        encoding = np.array(self._model.encode(StorageView.from_array(features)))[0]
        return Input(encoding, len(samples) // SAMPLES_PER_MS)

    def decode_greedily(self, source: Input, language: str) -> Decoding:
        tokenizer = self._tokenizer(language)
        limit = 10 + TOKENS_PER_S * source.length_ms // 1000
        (result,) = self._model.generate(
            StorageView.from_array(source.encoding[None]),
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]],
            beam_size=1,
            max_length=2 * limit,  # CTranslate2 keeps half for the prompt.
            suppress_tokens=self._suppressed,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        guesses = self._aligned(source, tokens, tokenizer)
        return Decoding(guesses, finished=len(tokens) < limit - 1, no_speech=result.no_speech_prob)
