import io
import random
import tracemalloc
from functools import cache

import av
import numpy as np
import pytest

from lastword.audio import RATE, Recording, Upload, assemble, timestamps
from tests.audio.signals import HOUR_MS, part
from tests.recorder import MIME_TYPES, MP4_AAC, OGG, WEBM, cut, encode, record, record_webm

KINDS = (*MIME_TYPES, "upload", "surround", "vorbis")


def rumble(seconds):
    """Noise that codecs keep well. It matches itself at one lag only."""
    noise = np.random.default_rng(0).normal(size=round(seconds * RATE))
    return np.convolve(noise, np.hanning(24) / 20, "same").astype(np.float32)


def run_of(chunks):
    return Recording.open("", b"".join(chunks)), list(enumerate(chunks))


@cache
def run(kind):
    samples = rumble(4)
    if kind in MIME_TYPES:
        return run_of(record(samples, kind, chunk_s=0.5))
    if kind == "upload":
        return run_of(list(Upload(io.BytesIO(encode(samples, "wav", "pcm_s16le")), HOUR_MS)))
    codec, channels = ("vorbis", 2) if kind == "vorbis" else ("libopus", 6)
    options = {"strict": "experimental", "b": "192000"}
    data = encode([samples] * channels, "webm", codec, codec_options=options)
    return run_of(cut(data, range(5000, len(data), 5000)))


def assembled(runs):
    pieces = []
    offsets_ms = assemble(runs, pieces.append)
    return b"".join(pieces), offsets_ms


def played(data):
    """As a player hears it: FFmpeg's decoder, with the frames end to end."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(data)) as container:
        frames = [*container.decode(audio=0), None]
    return np.concatenate(
        [f.to_ndarray()[0] for frame in frames for f in resampler.resample(frame)]
    )


def lag_ms(samples, file, at_ms, offset_ms):
    wanted = part(samples, at_ms, at_ms + 200)
    near = part(file, offset_ms + at_ms - 100, offset_ms + at_ms + 300)
    match = np.correlate(near, wanted)
    assert match.max() > 0.3 * (wanted @ wanted) > 0
    return match.argmax() * 1000 / RATE - 100


def assert_in_step(runs, moments_ms):
    """Each run is where decoding puts it, down to its end, and its holes are silent."""
    data, offsets_ms = assembled(runs)
    file = played(data)
    ends_ms = [*offsets_ms[1:], len(file) * 1000 / RATE]
    for (recording, chunks), offset_ms, end_ms in zip(runs, offsets_ms, ends_ms, strict=True):
        whole = recording.decode(chunks, 0, None)
        assert end_ms - offset_ms == pytest.approx(whole.end_ms, abs=30)
        for at_ms in moments_ms:
            assert abs(lag_ms(whole.samples, file, at_ms, offset_ms)) <= 20
        for start_ms, stop_ms in whole.holes:
            hole = part(file, offset_ms + start_ms + 40, offset_ms + stop_ms - 20)
            assert np.abs(hole).max(initial=0) < 0.01


def test_runs_of_every_kind_follow_one_another_with_nothing_between():
    assert_in_step([run(kind) for kind in KINDS], [100, 2000, 3800])


def test_opus_packets_are_copied_into_one_stream():
    data, _ = assembled([run(WEBM), run(OGG)])
    with av.open(io.BytesIO(data)) as container:
        copied = [bytes(packet) for packet in container.demux() if packet.size]
    runs = (recording.packets(chunks) for recording, chunks in (run(WEBM), run(OGG)))
    assert copied == [item.data for items in runs for item in items if hasattr(item, "data")]
    assert data.count(b"OpusHead") == 1


@pytest.mark.parametrize("mime_type", MIME_TYPES)
def test_lost_audio_becomes_silence_of_its_length(mime_type):
    recording, chunks = run(mime_type)
    missing = chunks[:3] + chunks[6:]
    corrupt = [(n, random.Random(n).randbytes(len(c)) if n == 4 else c) for n, c in chunks]
    corrupt_end = [*chunks, (len(chunks), bytes(3000))]
    assert_in_step([(recording, c) for c in (missing, corrupt, corrupt_end)], [100, 3500])


def test_a_packet_that_does_not_decode_moves_nothing():
    recording, chunks = run(WEBM)
    *_, packet = (item for item in recording.packets(chunks[:3]) if hasattr(item, "data"))
    # Three frames of 20 ms as before, but the first claims more bytes than there are.
    broken = b"\xfb\x83\xff\xff".ljust(len(packet.data), b"\1")
    damaged = [(n, chunk.replace(packet.data, broken)) for n, chunk in chunks]
    assert damaged != chunks
    assert_in_step([(recording, damaged)], [3500])


@pytest.mark.parametrize(
    "stamp",
    [
        lambda ms: ms + 2000 * (ms >= 1000),
        lambda ms: ms + 2**24 * (1000 <= ms < 2000),
        lambda ms: ms and ms + random.Random(ms).randint(-6, 6),
        lambda ms: round(ms * 1.005),
        lambda ms: round(ms * 0.995),
    ],
    ids=["frozen tab", "wild cluster", "jitter", "slow clock", "fast clock"],
)
def test_the_file_follows_the_timestamps_as_decoding_does(stamp, monkeypatch):
    monkeypatch.setattr(timestamps, "_CONTEXT_PACKETS", 20)
    assert_in_step([run_of(record_webm(rumble(8), 1, stamp=stamp))], [500, 4500, 7500])


def test_a_jump_of_weeks_is_closed_up():
    chunks = record_webm(rumble(2), 1, stamp=lambda ms: ms + 2**31 * (ms >= 1000))
    assert_in_step([run_of(chunks)], [500, 2500])


def test_an_unreadable_or_empty_run_adds_nothing():
    recording, chunks = run(MP4_AAC)
    data, offsets_ms = assembled([(None, chunks), (recording, []), run(OGG), (None, chunks)])
    assert (data, offsets_ms) == (assembled([run(OGG)])[0], [0, 0, 0, 4020])


def test_no_audio_gives_a_file_that_opens():
    data, offsets_ms = assembled([])
    assert offsets_ms == []
    assert np.abs(played(data)).max() < 1e-6


@pytest.mark.parametrize("mime_type", MIME_TYPES)
def test_the_file_is_the_same_wherever_the_chunks_are_cut(mime_type):
    data = b"".join(chunk for _, chunk in run(mime_type)[1])
    recut = run_of(cut(data, range(5, len(data), 5)))
    assert assembled([recut]) == assembled([run(mime_type)])


def test_memory_does_not_grow_with_the_run(monkeypatch):
    monkeypatch.setattr(timestamps, "_CONTEXT_PACKETS", 20)
    monkeypatch.setitem(assemble.__globals__, "_SAMPLED_PACKETS", 20)
    recording, _ = run(WEBM)
    block = b"\xa3\x44\x04\x81\0\0\x80\xf8".ljust(3 + 1028, b"\1")  # 20 ms in 1 KiB.

    def peak_bytes(count):
        cluster = b"\x1f\x43\xb6\x75\xff\xe7\x84"
        chunks = ((n, cluster + (n * 20).to_bytes(4) + block) for n in range(count))
        sizes = []
        tracemalloc.start()
        assemble([(recording, chunks)], lambda piece: sizes.append(len(piece)))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert sum(sizes) > count * 1024
        return peak

    assert peak_bytes(1500) < peak_bytes(300) + 200_000


@pytest.mark.parametrize("kind", [WEBM, OGG, MP4_AAC])
@pytest.mark.parametrize("error", [KeyError("gone"), ValueError(), OSError()], ids=repr)
def test_the_callers_errors_pass_through(kind, error):
    recording, chunks = run(kind)

    def fail(*_):
        raise error

    def failing_chunks():
        yield from chunks[:3]
        fail()

    for source, write in ((failing_chunks(), len), (chunks[:2], fail)):
        with pytest.raises(type(error)) as raised:
            assemble([(recording, source)], write)
        assert raised.value is error
