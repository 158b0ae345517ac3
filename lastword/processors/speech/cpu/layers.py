"""Whisper's layers as two graphs, the encoder and the decoder.

In shapes, B counts inputs, H heads, D a head's width, T an encoding's rows, R the tokens given in
this step and N those given so far.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lastword.processors.speech.cpu.memory import TYPES, Memory
from lastword.processors.speech.cpu.products import Floats, by_block, by_row, turned, whole
from lastword.processors.speech.cpu.weights import Weights
from lastword.processors.speech.graph import Graph

Product = Callable[[Graph, str, Floats, Floats], str]


class _Layers(Graph):
    def __init__(self, weights: Weights, part: str) -> None:
        super().__init__()
        self.weights = weights
        self.names = weights.layers(part)
        self.heads = int(weights[f"{part}/num_heads"])

    def linear(self, x: str, name: str, product: Product) -> str:
        return product(self, x, self.weights[f"{name}/weight"], self.weights[f"{name}/bias"])

    def norm(self, x: str, name: str) -> Any:
        gamma, beta = (self.weights[f"{name}/layer_norm/{part}"] for part in ("gamma", "beta"))
        return self.LayerNormalization(x, gamma, beta)

    def split(self, x: str, parts: int) -> Any:
        return self.Split(x, axis=-1, num_outputs=parts, outputs=parts)

    def by_head(self, x: str) -> Any:
        """From [B, T, H * D] to [B, H, T, D]."""
        return self.Transpose(self.Reshape(x, [0, 0, self.heads, -1]), perm=[0, 2, 1, 3])

    def feed_forward(self, x: str, layer: str, widen: Product, narrow: Product) -> Any:
        wide = self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0", widen)
        return self.Add(x, self.linear(self.Gelu(wide), f"{layer}/ffn/linear_1", narrow))


def encoder(weights: Weights) -> Graph:
    """Encodes the `steps` of the `features` [1, mels, frames], each as if at its `position`.

    A step weighs as much as all those that it stands for, by `log_counts` [T, 1].
    Gives the `Memory` of each layer of the decoder.
    """
    g = _Layers(weights, "encoder")
    x = g.input("features", np.float32, 3)
    for stride in (1, 2):
        weight, bias = (weights[f"encoder/conv{stride}/{part}"] for part in ("weight", "bias"))
        x = g.Gelu(g.Conv(x, weight, bias, pads=[1, 1], strides=[stride]))
    x = g.Gather(g.Transpose(x, perm=[0, 2, 1]), g.input("steps", np.int64, 1), axis=1)
    positions, log_counts = g.input("positions", np.int64, 1), g.input("log_counts", np.float32, 2)
    x = g.Add(x, g.Gather(weights["encoder/position_encodings/encodings"], positions))
    for layer in g.names:
        own = f"{layer}/self_attention"
        attended = _weighted_attention(g, g.norm(x, own), f"{own}/linear_0", log_counts)
        x = g.Add(x, g.linear(attended, f"{own}/linear_1", whole))
        x = g.feed_forward(x, layer, whole, by_row)
    x = g.norm(x, "encoder")
    for layer in weights.layers("decoder"):
        keys, values = g.split(g.linear(x, f"{layer}/attention/linear_1", whole), 2)
        g.output(*map(g.by_head, Memory.of(g, keys, values)))
    return g


def _weighted_attention(g: _Layers, x: str, name: str, log_counts: str) -> Any:
    """Self-attention with `log_counts` added to the scores.

    Given them as a mask, ONNX Runtime would hold all T * T scores of every head at once. So they go
    in an extra column of each head's keys, which meets a constant in its queries.
    """
    weight, bias = g.weights[f"{name}/weight"], g.weights[f"{name}/bias"]
    width = weight.shape[1] // g.heads
    head_ends = width * np.arange(1, 2 * g.heads + 1)
    extra = np.repeat([width**0.5, 0], g.heads)
    both = whole(g, x, np.insert(weight, head_ends, 0, axis=0), np.insert(bias, head_ends, extra))
    sizes = [g.heads * (width + 1), g.heads * (width + 1), g.heads * width]
    queries, keys, values = g.Split(both, sizes, axis=-1, outputs=3)
    column = np.tile(np.eye(1, width + 1, width, dtype=np.float32), g.heads)
    keys = g.Add(keys, g.Mul(log_counts, column))
    return g.MultiHeadAttention(queries, keys, values, num_heads=g.heads, scale=width**-0.5)


def decoder(weights: Weights, aligning: Sequence[Sequence[int]]) -> Graph:
    """One step, for `tokens` and their `positions` [B, R].

    Two masks, added to the scores, say which earlier tokens each one `reads` [B, 1, R, N] and which
    rows it `hears` [B, 1, R or 1, T]. Each layer also takes its memory and its past.
    Gives log chances [B, R, tokens], the `aligning` heads' attention [B, heads, R, T] and the past.
    """
    g = _Layers(weights, "decoder")
    embeddings = weights["decoder/embeddings/weight"]
    tokens, positions = (g.input(name, np.int64, 2) for name in ("tokens", "positions"))
    reads, hears = (g.input(name, np.float32, 4) for name in ("reads", "hears"))
    x = g.CastLike(g.Gather(embeddings.astype(np.float16), tokens), 0.0)
    x = g.Add(x, g.Gather(weights["decoder/position_encodings/encodings"], positions))
    scale = float(embeddings.shape[1] / g.heads) ** -0.5
    attention, pasts = [], []
    for number, layer in enumerate(g.names):
        remembered = Memory(*(g.input(f"memory/{number}/{n}", t, 4) for n, t in enumerate(TYPES)))
        past = [g.input(f"past/{number}/{n}", np.float32, 4) for n in range(2)]
        own, cross = f"{layer}/self_attention", f"{layer}/attention"
        parts = g.split(g.linear(g.norm(x, own), f"{own}/linear_0", by_row), 3)
        read, *past = g.MultiHeadAttention(
            *parts, "", "", reads, *past, num_heads=g.heads, outputs=3
        )
        pasts += past
        x = g.Add(x, g.linear(read, f"{own}/linear_1", by_row))

        queries = g.Mul(g.linear(g.norm(x, cross), f"{cross}/linear_0", by_row), scale)
        heard, shares = remembered.attend(g, g.by_head(queries), hears)
        heard = g.Reshape(g.Transpose(heard, perm=[0, 2, 1, 3]), [0, 0, -1])
        x = g.Add(x, g.linear(heard, f"{cross}/linear_2", by_row))
        if heads := [head for its_layer, head in aligning if its_layer == number]:
            attention.append(g.Gather(shares, heads, axis=1))

        x = g.feed_forward(x, layer, by_row, by_block)
    projection = weights["decoder/projection/weight"]
    projection = projection - projection.mean(axis=0)  # It would move all logits alike.
    logits = turned(g, g.norm(x, "decoder"), projection, np.zeros(len(projection), np.float32))
    g.output(g.LogSoftmax(logits), g.Concat(*attention, axis=1), *pasts)
    return g
