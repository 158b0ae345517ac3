import random

import pytest

from lastword.audio import open_recording
from tests.audio.signals import recorded, sweep_time_ms
from tests.recorder import MIME_TYPES, WEBM, cut

each_type = pytest.mark.parametrize("mime_type", MIME_TYPES)


def garbage(count, size=30_000):
    return [(n, random.Random(n).randbytes(size)) for n in range(count)]


def keeps_time(recording, chunks):
    heard = recording.decode(chunks, 7000, 8000)
    return sweep_time_ms(heard.samples, 500) == pytest.approx(7500, abs=30)


@each_type
@pytest.mark.parametrize("final", [False, True])
def test_a_header_split_over_tiny_and_empty_chunks_is_read_and_no_more(mime_type, final):
    recording, chunks, _ = recorded(mime_type)
    tiny = enumerate(cut(chunks[0][1] + chunks[1][1], sorted([*range(0, 1500, 7)] * 2)))
    assert open_recording(mime_type, tiny, final=final) == recording
    assert next(tiny)[0] < 250


@each_type
@pytest.mark.parametrize("first", [[], garbage(1, 3000)], ids=["missing", "corrupt"])
def test_a_lost_header_is_waited_for_and_stood_in_for_at_the_end(mime_type, first):
    chunks = first + recorded(mime_type)[1][1:]
    assert open_recording(mime_type, chunks[:4], final=False) is None
    assert keeps_time(open_recording(mime_type, chunks[:4], final=True), chunks)


@each_type
def test_a_corrupt_header_is_stood_in_for_while_chunks_keep_coming(mime_type):
    later = [chunk for _, chunk in recorded(mime_type)[1][1:]]
    chunks = enumerate([bytes(3000), *later * 20])
    assert keeps_time(open_recording(mime_type, chunks, final=False), enumerate(later))
    assert next(chunks)[0] < 40


def test_a_missing_header_is_waited_for_however_many_chunks_come():
    later = [chunk for _, chunk in recorded(WEBM)[1][1:]]
    assert open_recording(WEBM, enumerate(later * 20, 1), final=False) is None


@each_type
@pytest.mark.parametrize("bad_chunks", [4, 5, 50])
def test_a_corrupt_start_of_any_length_does_not_cost_the_run(mime_type, bad_chunks):
    chunks = garbage(bad_chunks) + [(bad_chunks + n - 1, c) for n, c in recorded(mime_type)[1][1:]]
    assert keeps_time(open_recording(mime_type, chunks, final=True), chunks[bad_chunks:])


def test_garbage_is_no_recording_and_is_not_read_through_for_each_new_chunk():
    assert open_recording(WEBM, [], final=True) is None
    assert open_recording(WEBM, garbage(10), final=True) is None
    chunks = iter(garbage(100))
    assert open_recording(WEBM, chunks, final=False) is None
    assert next(chunks)[0] < 50


@pytest.mark.parametrize(
    ("good", "bad"),
    [(b"\xd7\x81\x01", b"\xd7\x81\x05"), (b"\x2a\xd7\xb1\x83\x0f", b"\x2a\xd7\xb1\x83\x4f")],
    ids=["track number", "timestamp scale"],
)
def test_a_header_that_its_own_audio_contradicts_is_not_believed(good, bad):
    (_, first), *later = recorded(WEBM)[1]
    assert good in first
    chunks = [(0, first.replace(good, bad, 1)), *later]
    assert keeps_time(open_recording(WEBM, chunks, final=False), chunks)
