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
        queries = _flipped(g, g.Mul(queries, self.key_scales))
        queries, query_scales = _quantised(g, queries, 2, _signed_limit(), np.int8(0))
        # With the keys on the right, ONNX Runtime takes twice as long to rearrange them.
        scores = g.MatMulIntegerToFloat(self.keys, queries, 1.0, query_scales, ZERO)
        shares = g.Softmax(g.Add(_flipped(g, scores), hears))
        # The many shares that round to nothing hear the mean value, which is nearly their due.
        share_scales = g.Div(g.ReduceMax(shares, [3]), 255.0)
        whole_shares = g.QuantizeLinear(g.Div(shares, share_scales), 1.0)
        heard = g.MatMulIntegerToFloat(whole_shares, self.values, 1.0, self.value_scales)
        return g.Add(g.Mul(heard, share_scales), self.mean_value), shares


def _signed_limit() -> int:
    return 64 if pairs_overflow() else 127


def _quantised(g: Graph, x: str, axis: int, limit: int, zero: Any) -> tuple[str, str]:
    scales = g.Add(g.Div(g.ReduceMax(g.Abs(x), [axis]), float(limit)), 1e-12)
    return g.QuantizeLinear(g.Div(x, scales), 1.0, zero), scales


def _flipped(g: Graph, x: str) -> Any:
    return g.Transpose(x, perm=[0, 1, 3, 2])
