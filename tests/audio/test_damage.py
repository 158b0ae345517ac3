import random
import struct
from itertools import chain

import numpy as np
import pytest

from lastword.audio import RATE, Recording
from tests.audio.signals import likeness, part, recorded, sweep, sweep_time_ms
from tests.recorder import MIME_TYPES, MP4_OPUS, OGG, WEBM, record_webm


def flipped(chunk, rng, count=20):
    damaged = bytearray(chunk)
    for at in rng.choices(range(len(chunk)), k=count):
        damaged[at] ^= rng.randrange(1, 256)
    return bytes(damaged)


DAMAGE = {
    "missing": lambda chunk, rng: None,
    "garbage": lambda chunk, rng: rng.randbytes(len(chunk)),
    "zeros": lambda chunk, rng: bytes(len(chunk)),
    "truncated": lambda chunk, rng: chunk[: rng.randrange(len(chunk) // 2)],
    "flipped": flipped,
    "flipped where it is timed": lambda chunk, rng: flipped(chunk[:300], rng, 3) + chunk[300:],
}
each_type = pytest.mark.parametrize("mime_type", MIME_TYPES)


def replaced(chunks, number, chunk):
    return [(n, chunk if n == number else c) for n, c in chunks if n != number or chunk is not None]


@each_type
@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("seed", range(4))
def test_a_bad_chunk_costs_only_its_own_seconds(mime_type, damage, seed):
    recording, chunks, whole = recorded(mime_type)
    rng = random.Random(seed)
    number, chunk = chunks[rng.randrange(3, 7)]
    start_ms, end_ms = recording.place(chunk)
    heard = recording.decode(replaced(chunks, number, DAMAGE[damage](chunk, rng)), 0, None)

    assert heard.end_ms == whole.end_ms
    # A packet that lies across the chunk's edge is lost with it.
    assert all(start_ms - 62 <= a and b <= end_ms + 62 for a, b in heard.holes)
    assert not any(part(heard.samples, a, b).any() for a, b in heard.holes)
    if "flipped" not in damage:
        assert sum(b - a for a, b in heard.holes) >= 450
    for span in ((0, start_ms - 70), (end_ms + 300, whole.end_ms)):
        assert likeness(part(heard.samples, *span), part(whole.samples, *span)) > 0.98


@each_type
def test_damaged_bytes_never_raise(mime_type):
    _, chunks, _ = recorded(mime_type)
    opened = 0
    for seed in range(150):
        rng = random.Random(seed)
        data = flipped(chunks[0][1][:800], rng, 2) + chunks[0][1][800:] + flipped(chunks[1][1], rng)
        if recording := Recording.open(mime_type, data):
            opened += 1
            span = recording.place(data[rng.randrange(len(data)) :])
            assert span is None or 0 <= span.start_ms < span.end_ms
            assert len(recording.decode([(0, data)], 100, 400).samples) == 0.3 * RATE
    assert opened > 50


@each_type
@pytest.mark.parametrize("damage", ["garbage", "zeros"])
def test_a_corrupt_last_chunk_is_a_hole_of_about_its_length(mime_type, damage):
    recording, chunks, _ = recorded(mime_type)
    number, chunk = chunks[5]
    start_ms, end_ms = recording.place(chunk)
    heard = recording.decode(
        [*chunks[:5], (number, DAMAGE[damage](chunk, random.Random(0)))], 0, None
    )
    assert heard.holes == [(pytest.approx(start_ms, abs=62), heard.end_ms)]
    assert heard.end_ms == pytest.approx(end_ms, abs=350)


@each_type
def test_a_run_in_which_nothing_decodes_is_one_hole(mime_type):
    heard = recorded(mime_type)[0].decode([(1, random.Random(0).randbytes(20_000))], 0, None)
    assert heard.holes == [(0, 5000)]


@each_type
def test_a_header_alone_is_an_empty_run(mime_type):
    recording, chunks, _ = recorded(mime_type)
    data = chunks[0][1]
    sizes = {WEBM: data.find(b"\x1f\x43\xb6\x75"), OGG: data.rfind(b"OggS")}
    heard = recording.decode([(0, data[: sizes.get(mime_type)])], 0, None)
    assert (len(heard.samples), heard.holes, heard.end_ms) == (0, [], 0)


@each_type
def test_a_run_cut_off_mid_packet_keeps_its_last_whole_packets_and_has_no_hole(mime_type):
    recording, chunks, _ = recorded(mime_type)
    number, chunk = chunks[5]
    heard = recording.decode([*chunks[:5], (number, chunk[:-50])], 0, None)
    assert heard.holes == []
    assert heard.end_ms == pytest.approx(recording.place(chunk).end_ms, abs=62)


def test_damage_inside_a_long_cluster_does_not_cost_the_cluster():
    chunks = list(enumerate(record_webm(sweep(10), 1, cluster_s=30)))
    recording = Recording.open(WEBM, chunks[0][1])
    assert recording.place(chunks[4][1]) is None
    heard = recording.decode(replaced(chunks, 4, bytes(3000)), 0, None)
    assert heard.holes == [pytest.approx((4000, 5000), abs=62)]
    assert sweep_time_ms(heard.samples, 9000) == pytest.approx(9000, abs=10)


def test_blocks_whose_cluster_began_in_a_lost_chunk_are_timed_from_the_next():
    chunks = list(enumerate(record_webm(sweep(10), 1, cluster_s=4)))
    heard = Recording.open(WEBM, chunks[0][1]).decode(replaced(chunks, 4, None), 0, None)
    assert heard.holes == [pytest.approx((4000, 5000), abs=62)]
    assert sweep_time_ms(heard.samples, 6000) == pytest.approx(6000, abs=10)


@pytest.mark.parametrize("packet_ms", [3060, 3540, 3900])
@pytest.mark.parametrize("error_ms", [-2560, 25_600])
def test_one_wild_timestamp_moves_nothing(packet_ms, error_ms):
    chunks = record_webm(sweep(6), 1, stamp=lambda ms: ms + error_ms * (ms == packet_ms))
    recording = Recording.open(WEBM, chunks[0])
    start_ms, end_ms = recording.place(chunks[3])
    assert 2930 <= start_ms < end_ms <= 3960
    heard = recording.decode(enumerate(chunks), 0, None)
    assert heard.holes == []
    assert likeness(heard.samples, sweep(6)) > 0.99


def test_a_cluster_stamped_hours_ahead_is_put_back_between_its_neighbours():
    chunks = record_webm(sweep(6), 1, stamp=lambda ms: ms + 2**24 * (3000 <= ms < 4000))
    heard = Recording.open(WEBM, chunks[0]).decode(enumerate(chunks), 0, None)
    assert heard.holes == []
    assert likeness(heard.samples, sweep(6)) > 0.99


def test_damaged_durations_in_an_mp4_fragment_move_nothing():
    recording, chunks, whole = recorded(MP4_OPUS)
    chunk = bytearray(chunks[4][1])
    # Rewrite the table as Chromium does, with a duration beside each size, and spoil two.
    at = chunk.index(b"trun") + 4
    count, offset = struct.unpack_from(">4xIi", chunk, at)
    sizes = struct.unpack_from(f">{count}I", chunk, at + 12)
    table = [(2**20 if n in (5, 9) else 960, size) for n, size in enumerate(sizes)]
    chunk[at : at + 12 + 4 * count] = struct.pack(
        f">IIi{2 * count}I", 0x301, count, offset + 4 * count, *chain(*table)
    )
    for box in (b"moof", b"traf", b"trun"):
        at = chunk.index(box) - 4
        chunk[at : at + 4] = (int.from_bytes(chunk[at : at + 4]) + 4 * count).to_bytes(4)
    assert recording.place(bytes(chunk)) == recording.place(chunks[4][1])
    heard = recording.decode(replaced(chunks, 4, bytes(chunk)), 0, None)
    np.testing.assert_array_equal(heard.samples, whole.samples)


def test_a_jump_of_weeks_in_the_tail_keeps_the_words_and_takes_no_memory():
    chunks = record_webm(sweep(6), 1, stamp=lambda ms: ms + 2**31 * (ms >= 3000))
    heard = Recording.open(WEBM, chunks[0]).decode(enumerate(chunks), 0, None)
    assert heard.holes == [pytest.approx((2994, 3993), abs=1)]
    assert sweep_time_ms(heard.samples, 6500) == pytest.approx(5500, abs=10)
    assert heard.end_ms < 7100
