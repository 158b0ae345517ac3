"""Whisper at its cheapest, since an utterance is heard again with every chunk."""

from lastword.audio.terms import Samples
from lastword.processors.speech.network import Decoding, Input, Network

INPUT_MS = 10_000


class QuickNetwork(Network):
    def encode_briefly(self, samples: Samples) -> Input:
        return self.encode(samples)

    def decode_greedily(self, source: Input, language: str) -> Decoding:
        return self.decode([source], language, timed=False, beams=1)[0]
