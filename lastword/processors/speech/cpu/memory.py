"""What one layer of the decoder keeps of the audio, in 8 bits.

Every step reads all of it, and in 32 bits that took longer than all the rest of the step.
"""

from typing import Any, NamedTuple

import numpy as np

from lastword.processors.speech.cpu.products import ZERO, pairs_overflow
from lastword.processors.speech.graph import Graph

TYPES = (np.uint8, np.float32, np.int8, np.float32, np.float32)


class Memory(NamedTuple):
    """Keys and values are [inputs, heads, rows, width], less their means over the rows."""

    keys: str
    key_scales: str
    values: str
    value_scales: str
    mean_value: str

    @classmethod
    def of(cls, g: Graph, keys: str, values: str) -> "Memory":
        """From [1, rows, heads * width], and still to be split by head."""
        # What all keys share moves all scores alike, so it need not be kept.
        keys = g.Sub(keys, g.ReduceMean(keys, [1]))
        mean_value = g.ReduceMean(values, [1])
        return cls(
            *_quantised(g, keys, 1, 127, ZERO),
            *_quantised(g, g.Sub(values, mean_value), 1, _signed_limit(), np.int8(0)),
            mean_value,
        )

    def attend(self, g: Graph, queries: str, hears: str) -> tuple[str, str]:
        """What the queries [inputs, heads, tokens, width] hear, and each row's share in it."""
        queries = g.Mul(queries, self.key_scales)
        queries, query_scales = _quantised(g, queries, 3, _signed_limit(), np.int8(0))
        # With the keys on the right, ONNX Runtime takes twice as long to rearrange them.
        scores = _flipped(g, _product(g, self.keys, _flipped(g, queries), ZERO))
        shares = g.Softmax(g.Add(g.Mul(scores, query_scales), hears))
        # The many shares that round to nothing hear the mean value, which is nearly their due.
        share_scales = g.Div(g.ReduceMax(shares, [3]), 255.0)
        heard = _product(g, g.QuantizeLinear(g.Div(shares, share_scales), 1.0), self.values)
        return g.Add(g.Mul(g.Mul(heard, share_scales), self.value_scales), self.mean_value), shares


def _signed_limit() -> int:
    return 64 if pairs_overflow() else 127


def _quantised(g: Graph, x: str, axis: int, limit: int, zero: Any) -> tuple[str, str]:
    scales = g.Add(g.Div(g.ReduceMax(g.Abs(x), [axis]), float(limit)), 1e-12)
    return g.QuantizeLinear(g.Div(x, scales), 1.0, zero), scales


def _product(g: Graph, *operands: Any) -> Any:
    return g.CastLike(g.MatMulInteger(*operands), 0.0)


def _flipped(g: Graph, x: str) -> Any:
    return g.Transpose(x, perm=[0, 1, 3, 2])
