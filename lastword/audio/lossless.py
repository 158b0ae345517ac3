"""What uploads are re-cut into: Matroska holding mono FLAC at RATE, 24 bits deep.

Lossless, so that the recogniser hears the file and not a second encoding of it, and deep enough
for a very quiet one. Every frame lasts whole milliseconds, so its timestamp is exact.
"""

import struct

import av
import numpy as np
from numpy.typing import NDArray

from lastword.audio.codec import Codec
from lastword.audio.containers import ebml
from lastword.audio.containers.webm import WebmTrack
from lastword.audio.terms import RATE, SAMPLES_PER_MS, Samples

_FRAME_MS = 100
_FRAME = _FRAME_MS * SAMPLES_PER_MS
# STREAMINFO (RFC 9639, 8.2): block sizes, then rate, channels and bits. The rest is "unknown".
_STREAM_INFO = struct.pack(">HH6xQ16x", 16, _FRAME, RATE << 44 | (24 - 1) << 36)

TRACK = WebmTrack(Codec("flac", RATE, 1, b"fLaC\x80\0\0\x22" + _STREAM_INFO))
HEADER = b"".join(
    [
        ebml.write(ebml.HEADER, ebml.write(ebml.DOC_TYPE, b"matroska")),
        ebml.SEGMENT.to_bytes(4) + ebml.UNKNOWN_SIZE,
        ebml.write(ebml.INFO, ebml.write(ebml.TIMESTAMP_SCALE, 1_000_000)),
        ebml.write(
            ebml.TRACKS,
            ebml.write(
                ebml.TRACK_ENTRY,
                ebml.write(ebml.TRACK_NUMBER, TRACK.number),
                ebml.write(ebml.TRACK_TYPE, 2),
                ebml.write(ebml.CODEC_ID, b"A_FLAC"),
                ebml.write(ebml.CODEC_PRIVATE, TRACK.codec.extradata),
                ebml.write(
                    ebml.AUDIO, ebml.write(ebml.SAMPLING_FREQUENCY, struct.pack(">d", RATE))
                ),
            ),
        ),
    ]
)


def cluster(start_ms: int, samples: Samples) -> bytes:
    """Unbroken audio of up to 32 s, the most that a block's timestamp can say."""
    encoder = av.CodecContext.create("flac", "w")
    encoder.sample_rate, encoder.layout, encoder.format = RATE, "mono", "s32"
    encoder.bits_per_raw_sample = 24
    encoder.options = {"frame_size": str(_FRAME), "compression_level": "0"}
    frame = av.AudioFrame.from_ndarray(_quantized(samples)[np.newaxis], "s32", "mono")
    frame.sample_rate = RATE
    packets = [packet for packet in encoder.encode(frame) + encoder.encode(None) if packet.size]
    blocks = (
        ebml.write(ebml.SIMPLE_BLOCK, struct.pack(">BhB", 0x81, n * _FRAME_MS, 0x80), bytes(packet))
        for n, packet in enumerate(packets)
    )
    return ebml.write(ebml.CLUSTER, ebml.write(ebml.TIMESTAMP, start_ms), *blocks)


def _quantized(samples: Samples) -> NDArray[np.int32]:
    """Integers, with frames that are louder than full scale turned down instead of clipped."""
    starts = np.arange(0, len(samples), _FRAME)
    peaks = np.maximum(1, np.maximum.reduceat(np.abs(samples), starts))
    scaled = samples / np.repeat(peaks, _FRAME)[: len(samples)]
    return np.asarray(np.rint(scaled * (2**23 - 1)) * 2**8, np.int32)
