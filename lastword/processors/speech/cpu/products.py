"""Three ways to multiply by a layer's weights in 8 bits, from the quickest to the most exact."""

import functools

import numpy as np
from numpy.typing import NDArray

from lastword.processors.speech.graph import Graph

Floats = NDArray[np.float32]
BLOCK = 128
ZERO = np.uint8(128)


def whole(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With one scale for all of `x`."""
    integers, scales = _quantised(weight, weight_limit())
    return str(graph.DynamicQuantizeMatMul(x, integers.T, scales, "", bias))


def by_row(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With a scale for each row of `x`, for where a few rows are far larger than the rest."""
    integers, scales = _quantised(weight, weight_limit())
    peaks = graph.Add(graph.ReduceMax(graph.Abs(x), [-1]), 1e-9)
    rows = graph.QuantizeLinear(graph.Div(x, peaks), 1 / 127, ZERO)
    product = graph.MatMulIntegerToFloat(rows, integers.T, 1 / 127, scales, ZERO)
    return str(graph.Add(graph.Mul(product, peaks), bias))


def by_block(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With a scale for each block of each row. As quick as the others only for a few rows."""
    outputs, inputs = weight.shape
    integers, scales = _quantised(weight.reshape(outputs, -1, BLOCK), 127)
    shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
    unsigned = integers.view(np.uint8) ^ ZERO
    return str(graph.MatMulNBits(x, unsigned, scales, "", "", bias, accuracy_level=4, **shape))


@functools.cache
def weight_limit() -> int:
    """The largest weight that this CPU multiplies rightly.

    An x86 without VNNI adds pairs of products in 16 bits, where full weights would overflow.
    """
    graph, size = Graph(), 64
    x = graph.input("x", np.uint8, 2)
    graph.output(graph.MatMulInteger(x, np.full((size, size), 127, np.int8)))
    (product,) = graph.session().run(None, {x: np.full((size, size), 255, np.uint8)})
    return 127 if (product == size * 127 * 255).all() else 64


def _quantised(weight: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(weight).max(axis=-1) / limit, 1e-12)
    return np.rint(weight / scales[..., None]).astype(np.int8), scales
