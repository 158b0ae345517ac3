"""Runs the decoder a step at a time over a batch of encodings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from lastword.processors.speech.cpu.products import Floats
from lastword.processors.speech.engine import Encoding

Mask = NDArray[np.bool_]


class Steps:
    """Every token given joins one past, and a mask says which of them each new token follows.

    So the beams of a search share their past and their memory, and neither is ever reordered.
    """

    def __init__(self, decoder: InferenceSession, encodings: Sequence[Encoding]) -> None:
        self._decoder = decoder
        names = [each.name for each in decoder.get_inputs()]
        self._names = [n for kind in ("memory/", "past/") for n in names if n.startswith(kind)]
        self._memory = [_joined(arrays) for arrays in zip(*encodings, strict=True)]
        nothing = self._memory[0][:, :, :0].astype(np.float32)
        self._past = [nothing] * (len(self._names) - len(self._memory))
        lengths = np.array([encoding[0].shape[2] for encoding in encodings])
        self.hears: Mask = np.arange(lengths.max()) < lengths[:, None, None]
        """[inputs, tokens or 1, rows]: the rows of its encoding that a token may hear."""

    def take(self, tokens: NDArray[np.int64], reads: Mask) -> tuple[Floats, Floats]:
        """Log chances [inputs, tokens, next], and attention [inputs, heads, tokens, rows].

        `reads` [inputs, tokens, past and new tokens] marks each token and those that it follows.
        """
        feeds = {
            "tokens": tokens,
            "positions": reads.sum(axis=-1) - 1,
            "reads": _as_bias(reads),
            "hears": _as_bias(self.hears),
            **dict(zip(self._names, self._memory + self._past, strict=True)),
        }
        chances, attention, *self._past = self._decoder.run(None, feeds)
        return chances, attention

    def keep(self, inputs: list[int]) -> None:
        self.hears = self.hears[inputs]
        for arrays in (self._memory, self._past):
            for at, array in enumerate(arrays):
                arrays[at] = array[inputs]


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Arrays [1, heads, rows, width] as one batch, the shorter filled with rows of zeros."""
    _, heads, rows, width = max(array.shape for array in arrays)
    batch = np.zeros((len(arrays), heads, rows, width), arrays[0].dtype)
    for place, array in zip(batch, arrays, strict=True):
        place[:, : array.shape[2]] = array[0]
    return batch


def _as_bias(mask: Mask) -> Floats:
    return np.where(mask[:, None], np.float32(0), np.float32(-np.inf))
