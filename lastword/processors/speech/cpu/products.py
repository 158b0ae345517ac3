"""Ways to multiply by a layer's weights in 8 bits, from the quickest to the most exact."""

import functools

import numpy as np
from numpy.typing import NDArray

from lastword.processors.speech.graph import Graph

Floats = NDArray[np.float32]
BLOCK = 128
ZERO = np.uint8(128)


def whole(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With one scale for all of `x`."""
    integers, scales = _quantised(weight, in_pairs=pairs_overflow())
    return str(graph.DynamicQuantizeMatMul(x, integers.T, scales, "", bias))


def by_row(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With a scale for each row of `x`, for where a few rows are far larger than the rest."""
    integers, scales = _quantised(weight, in_pairs=pairs_overflow())
    peaks = graph.Add(graph.ReduceMax(graph.Abs(x), [-1]), 1e-9)
    rows = graph.QuantizeLinear(graph.Div(x, peaks), 1 / 127, ZERO)
    product = graph.MatMulIntegerToFloat(rows, integers.T, 1 / 127, scales, ZERO)
    return str(graph.Add(graph.Mul(product, peaks), bias))


def turned(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """By row, after a rotation that spreads a few large columns over all. For many outputs."""
    inputs = weight.shape[1]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(inputs, inputs))).Q.astype(np.float32)
    return by_row(graph, graph.MatMul(x, turn), weight @ turn, bias)


def by_block(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """With a scale for each block of each row. As quick as the others only for one row."""
    outputs, inputs = weight.shape
    integers, scales = _quantised(weight.reshape(outputs, -1, BLOCK), in_pairs=False)
    shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK}
    unsigned = integers.view(np.uint8) ^ ZERO
    return str(graph.MatMulNBits(x, unsigned, scales, "", "", bias, accuracy_level=4, **shape))


@functools.cache
def pairs_overflow() -> bool:
    """An x86 without VNNI adds neighbouring products in 16 bits, too few for two full weights."""
    graph, size = Graph(), 64
    x = graph.input("x", np.uint8, 2)
    graph.output(graph.MatMulInteger(x, np.full((size, size), 127, np.int8)))
    (product,) = graph.session().run(None, {x: np.full((size, size), 255, np.uint8)})
    return bool((product != size * 127 * 255).any())


def _quantised(weight: Floats, *, in_pairs: bool) -> tuple[NDArray[np.int8], Floats]:
    """With `in_pairs`, the sum of two neighbours also fits, which costs less than a whole bit."""
    peaks = np.abs(weight).max(axis=-1)
    if in_pairs:
        peaks = np.maximum(peaks, np.abs(weight[..., ::2] + weight[..., 1::2]).max(axis=-1))
    scales = np.maximum(peaks / 127, 1e-12)
    return np.rint(weight / scales[..., None]).astype(np.int8), scales
