"""Mix any number of channels, in any sample format, down to one."""

import av
import numpy as np

from lastword.audio.terms import Samples

_OPPOSED = -0.5  # The correlation below which two channels are one signal, wired the other way.
_FADE_SAMPLES = 256
_LOUDEST = 2.0**32  # Some programs write integers' values into float files.


class Mixer:
    """The mean of the channels, after turning over any that would cancel the loudest."""

    def __init__(self) -> None:
        self._weights: Samples | None = None

    def mix(self, frame: av.AudioFrame) -> Samples:
        channels = _channels(frame)
        if len(channels) == 1:
            return channels.reshape(-1)
        weights = _polarities(channels) / np.float32(len(channels))
        mono: Samples = np.einsum("c,cn->n", weights, channels)
        if self._weights is not None and (weights != self._weights).any():
            before = np.einsum("c,cn->n", self._weights, channels[:, :_FADE_SAMPLES])
            mono[: len(before)] += (before - mono[: len(before)]) * np.linspace(1, 0, len(before))
        self._weights = weights
        return mono


def _channels(frame: av.AudioFrame) -> Samples:
    """One row of finite floats for each channel."""
    raw = frame.to_ndarray()
    if not frame.format.is_planar:
        raw = raw.reshape(frame.samples, -1).T
    if raw.dtype.kind == "f":
        finite = np.where(np.abs(raw) <= _LOUDEST, raw, 0)
        return np.ascontiguousarray(finite, np.float32)
    scaled = np.ascontiguousarray(raw, np.float32) / np.float32(2 ** (frame.format.bits - 1))
    return scaled - np.float32(1) if raw.dtype.kind == "u" else scaled


def _polarities(channels: Samples) -> Samples:
    energy = np.einsum("cn,cn->c", channels, channels)
    loudest = energy.argmax()
    shared = np.einsum("cn,n->c", channels, channels[loudest])
    opposed = shared < _OPPOSED * np.sqrt(energy) * np.sqrt(energy[loudest])
    # The first channel keeps its sign, so that the mix does not flip as the loudest one changes.
    return np.where(opposed == opposed[0], 1, -1).astype(np.float32)
