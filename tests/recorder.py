"""Stand in for a browser's MediaRecorder, and write audio files, from mono 16 kHz samples."""

import io
import struct
from itertools import groupby, pairwise
from pathlib import Path

import av
import numpy as np

RATE = 16_000
WEBM = "audio/webm;codecs=opus"
OGG = "audio/ogg;codecs=opus"
MP4_OPUS = "audio/mp4;codecs=opus"
MP4_AAC = "audio/mp4"  # As Safari records.
MIME_TYPES = (WEBM, OGG, MP4_OPUS, MP4_AAC)

CLUSTER = bytes.fromhex("1f43b675")
SEGMENT = bytes.fromhex("18538067")
UNKNOWN_SIZE = bytes.fromhex("01ffffffffffffff")
CODECS = {".webm": "libopus", ".ogg": "libopus", ".opus": "libopus", ".mkv": "flac", ".mka": "flac"}
OPUS = {"b": "32000", "compression_level": "0"}


def record(samples, mime_type=WEBM, chunk_s=5.0):
    """The chunks that a browser would send for these samples."""
    if "webm" in mime_type:
        return record_webm(samples, chunk_s)
    if "ogg" in mime_type:
        return _record_ogg(samples, chunk_s)
    return _record_mp4(samples, "libopus" if "opus" in mime_type else "aac", chunk_s)


def save(samples, path):
    """Write a file of the kind that the path's extension names."""
    path = Path(path)
    with av.open(str(path), "w") as container:
        _write(container, samples, CODECS.get(path.suffix, container.default_audio_codec))
    return path


def encode(samples, container_format, codec, *, rate=48_000, codec_options=None, **options):
    """A whole file's bytes. Samples are mono, or one row for each channel."""
    file = io.BytesIO()
    with av.open(file, "w", container_format, container_options=options) as container:
        _write(container, samples, codec, rate, codec_options)
    return file.getvalue()


def record_webm(samples, chunk_s, *, cluster_s=None, stamp=lambda ms: ms):
    """Like Chromium: no sizes known, 60 ms packets, and each cut one byte into a block.

    `stamp` turns a packet's true time into the one written, for jitter, drift and jumps.
    """
    whole = encode(samples, "webm", "libopus", codec_options={"frame_duration": "60"}, live="1")
    with av.open(io.BytesIO(whole)) as container:
        packets = [bytes(packet) for packet in container.demux() if packet.size]
    data = bytearray(whole[: whole.index(CLUSTER)])
    cuts = []
    for _, group in groupby(
        enumerate(packets), lambda p: p[0] * 60 // ((cluster_s or chunk_s) * 1000)
    ):
        cluster_ms = None
        for n, packet in group:
            if cluster_ms is None or stamp(n * 60) - cluster_ms > 30_000:
                cluster_ms = stamp(n * 60)
                data += CLUSTER + UNKNOWN_SIZE + b"\xe7\x84" + cluster_ms.to_bytes(4)
            if (n + 1) * 60 // (chunk_s * 1000) > len(cuts) and n + 1 < len(packets):
                cuts.append(len(data) + 1)
            size, offset_ms = 0x4000 + 4 + len(packet), stamp(n * 60) - cluster_ms
            data += struct.pack(">BHBhB", 0xA3, size, 0x81, offset_ms, 0x80) + packet
    return cut(bytes(data), cuts)


def cut(data, offsets):
    return [data[start:end] for start, end in pairwise([0, *offsets, len(data)])]


def _record_ogg(samples, chunk_s):
    """Like Firefox: whole pages of up to a second."""
    data = encode(samples, "ogg", "libopus", page_duration=str(int(min(chunk_s, 1) * 1e6)))
    cuts, at = [], 0
    while at < len(data):
        granule, count = struct.unpack_from("<6xq12xB", data, at)
        at += 27 + count + sum(data[at + 27 : at + 27 + count])
        if granule >= (len(cuts) + 1) * chunk_s * 48_000 and at < len(data):
            cuts.append(at)
    return cut(data, cuts)


def _record_mp4(samples, codec, chunk_s):
    """Like Chromium and Safari: the header alone, then a fragment in each chunk."""
    flags = "empty_moov+default_base_moof+skip_trailer"
    data = encode(samples, "mp4", codec, movflags=flags, frag_duration=str(int(chunk_s * 1e6)))
    cuts, at = [], 0
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"moof":
            cuts.append(at)
        at += size
    return cut(data, cuts)


def _write(container, samples, codec, rate=48_000, codec_options=None):
    channels = np.atleast_2d(np.asarray(samples, np.float32))
    layout = av.AudioLayout(f"{len(channels)}c").name
    quick = {"libopus": OPUS, "aac": {"aac_coder": "fast", "aac_pns": "0"}}.get(codec, {})
    stream = container.add_stream(codec, rate, quick | (codec_options or {}), layout=layout)
    container.start_encoding()
    for start in range(0, channels.shape[1], RATE):
        packed = channels[:, start : start + RATE].T.reshape(1, -1).copy()
        frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
        frame.sample_rate, frame.pts = RATE, start
        container.mux(stream.encode(frame))
    container.mux(stream.encode(None))
