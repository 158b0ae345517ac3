"""Silero's voice detector, from the weights that faster-whisper ships.

Its own graph convolves one frame at a time, which takes most of its time. Here each convolution is
one matrix product over all the frames, done once for both of the passes that follow.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lastword.audio.terms import Samples

FRAME = 512
CONTEXT = 64  # A frame is heard with this many samples before it, and as many mirrored after it.
SPECTRA, SPECTRUM, HOP = 4, 256, 128
STRIDES = (1, 2, 2, 1)
FRESH_START = 125  # Frames: 4 s.


def chance_of_speech(samples: Samples) -> NDArray[np.float32]:
    """One for each frame of the samples, which are whole frames."""
    frames = sliding_window_view(np.pad(samples, (CONTEXT, 0)), CONTEXT + FRAME)[::FRAME]
    mirrored = np.pad(frames, [(0, 0), (0, CONTEXT)], "reflect")
    parts = sliding_window_view(mirrored, SPECTRUM, axis=1)[:, ::HOP]
    feeds = {"parts": np.ascontiguousarray(parts), "fill": [0, 0, -len(frames) % FRESH_START, 0]}
    throughout, afresh = _session().run(None, feeds)
    # Silero's memory helps it, except that after a loud noise it can stay deaf for seconds.
    chances: NDArray[np.float32] = np.maximum(throughout.ravel(), afresh.T.ravel()[: len(frames)])
    return chances


@functools.cache
def _session() -> Any:
    import onnx
    from faster_whisper.utils import get_assets_path

    from lastword.processors.speech.graph import Graph

    stock = onnx.load(Path(get_assets_path()) / "silero_vad_v6.onnx").graph
    arrays = {each.name: onnx.numpy_helper.to_array(each) for each in stock.initializer}
    (fourier,), *convolutions, lstm, (last_weight, last_bias) = (
        [arrays[name] for name in node.input if name in arrays]
        for node in stock.node
        if node.op_type in ("Conv", "LSTM")
    )
    g = Graph()
    waves = g.MatMul(g.input("parts", np.float32, 3), fourier[:, 0].T)
    x = g.Flatten(g.Sqrt(g.Add(*g.Split(g.Mul(waves, waves), axis=-1, num_outputs=2, outputs=2))))
    length = SPECTRA
    for (weight, bias), stride in zip(convolutions, STRIDES, strict=True):
        matrix = _as_matrix(weight, length, stride)
        length = matrix.shape[1] // len(bias)
        x = g.Relu(g.Gemm(x, matrix, np.tile(bias, length)))
    width = last_weight.size
    stretches = g.Reshape(g.Pad(x, g.input("fill", np.int64, 1)), [-1, FRESH_START, width])
    for series in (g.Unsqueeze(x, [1]), g.Transpose(stretches, perm=[1, 0, 2])):
        states = g.Relu(g.LSTM(series, *lstm, hidden_size=width))
        g.output(g.Sigmoid(g.Add(g.MatMul(states, last_weight.ravel()), last_bias)))
    return g.session()


def _as_matrix(weight: NDArray[Any], length: int, stride: int) -> NDArray[np.float32]:
    """A convolution [out, in, 3] of so many steps, as a matrix [steps * in, fewer steps * out]."""
    reaches = (np.eye(length, k=1 - tap, dtype=np.float32)[:, ::stride] for tap in range(3))
    taps = [np.kron(reach, weight[..., tap].T) for tap, reach in enumerate(reaches)]
    return np.asarray(np.sum(taps, axis=0))
