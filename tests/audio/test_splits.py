"""A recorder may end a chunk at any byte."""

import pytest

from lastword.audio import Recording
from tests.audio.signals import sweep
from tests.recorder import MIME_TYPES, record


@pytest.mark.parametrize("mime_type", MIME_TYPES)
def test_at_every_split_point_the_packets_are_the_same_and_the_halves_are_in_order(mime_type):
    data = b"".join(record(sweep(0.3), mime_type, chunk_s=0.1))
    recording = Recording.open(mime_type, data)
    packets, whole = list(recording.packets([(0, data)])), recording.place(data)
    assert len(packets) >= 5

    for at in range(len(data) + 1):
        halves = data[:at], data[at:]
        assert list(recording.packets(enumerate(halves))) == packets, at
        places_ms = [ms for half in halves for ms in recording.place(half) or ()]
        bounds_ms = [whole.start_ms, *places_ms, whole.end_ms]
        assert bounds_ms == sorted(bounds_ms), at
