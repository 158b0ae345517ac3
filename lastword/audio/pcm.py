"""Samples as other servers take them."""

import numpy as np

from lastword.audio.terms import Samples


def as_pcm(samples: Samples) -> bytes:
    """Signed 16-bit, little-endian."""
    return bytes(np.rint(np.nan_to_num(samples).clip(-1, 1) * 32767).astype("<i2").tobytes())
