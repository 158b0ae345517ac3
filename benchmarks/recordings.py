"""Reads a recording into memory."""

import itertools
from pathlib import Path

import av
import numpy as np

from lastword.audio.terms import RATE, Samples


def read_samples(path: Path, limit_s: int | None = None) -> Samples:
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(path)) as container:
        wanted = itertools.takewhile(
            lambda frame: limit_s is None or frame.time < limit_s, container.decode(audio=0)
        )
        frames = [part for frame in wanted for part in resampler.resample(frame)]
    frames += resampler.resample(None)
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(np.float32)


def length_s(path: Path) -> float:
    """Zero if the file is not a recording. A browser's files do not state their length."""
    try:
        with av.open(str(path)) as container:
            packets = container.demux()
            times = (p.pts * p.time_base for p in packets if p.stream.type == "audio" and p.pts)
            return float(max(times, default=0))
    except (av.FFmpegError, OSError):
        return 0
