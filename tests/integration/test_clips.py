"""From a recorder's bytes to windows, through the real index: nothing is lost or doubled."""

import random
from itertools import pairwise, product

import numpy as np
import pytest

from lastword.gateway.ingest import Ingest
from lastword.processors.window_transcribe import read_clip
from lastword.schemas.commands import TranscribeWindow
from lastword.storage import chunks, meetings, runs, segments, transcripts
from lastword.storage.services import connect
from tests.audio.signals import likeness, part, recorded
from tests.audio.test_damage import DAMAGE, replaced
from tests.recorder import MIME_TYPES, WEBM, cut

WINDOW_MS, WINDOWS = 3_000, 4


@pytest.fixture(scope="module")
def services(install):
    with install(roles=()) as stack, connect(stack.settings) as services:
        yield services


def open_run(services, mime_type=WEBM):
    meeting_id = meetings.new_id()
    preferences = meetings.Preferences("", None, False, None, None, None)
    with services.database.transaction() as db:
        meetings.create(db, meeting_id, "owner", preferences, WINDOW_MS)
        runs.open_next(db, meeting_id, mime_type)
    return meeting_id


def job(meeting_id, window, is_tail, through_seq=0):
    return TranscribeWindow(
        meeting_id=meeting_id,
        job="",
        attempt=0,
        run=0,
        window=window,
        revision=1,
        window_ms=WINDOW_MS,
        is_tail=is_tail,
        through_seq=through_seq,
    )


def heard_in_windows(services, mime_type, numbered, rng):
    """The chunks arrive, and the windows are read, in any order. They must meet exactly."""
    meeting_id, ingest = open_run(services, mime_type), Ingest(services)
    for seq, data in rng.sample(numbered, len(numbered)):
        ingest.put(meeting_id, 0, seq, data)
    jobs = [job(meeting_id, w, w == WINDOWS - 1, numbered[-1][0]) for w in range(WINDOWS)]
    read = {each.window: read_clip(services, each) for each in rng.sample(jobs, WINDOWS)}
    clips = [read[window] for window in range(WINDOWS)]
    assert [clip.start_ms for clip in clips] == [0, *(clip.end_ms for clip in clips[:-1])]
    return np.concatenate([c.samples for c in clips]), [hole for c in clips for hole in c.holes]


@pytest.mark.parametrize("mime_type", MIME_TYPES)
@pytest.mark.parametrize("cuts", [0, 3, 12])
def test_the_windows_add_up_to_the_run_wherever_its_bytes_are_cut(services, mime_type, cuts):
    _, numbered, whole = recorded(mime_type)
    data, rng = b"".join(chunk for _, chunk in numbered), random.Random(f"{mime_type}{cuts}")
    recut = list(enumerate(cut(data, sorted(rng.sample(range(1, len(data)), cuts)))))
    samples, holes = heard_in_windows(services, mime_type, recut, rng)
    assert holes == []
    np.testing.assert_allclose(samples, whole.samples, atol=2e-3)


@pytest.mark.parametrize("mime_type", MIME_TYPES)
@pytest.mark.parametrize("damage", ["missing", "garbage", "truncated", "flipped"])
def test_a_bad_chunk_costs_the_windows_only_its_own_seconds(services, mime_type, damage):
    recording, numbered, whole = recorded(mime_type)
    rng = random.Random(f"{mime_type}{damage}")
    seq, chunk = numbered[rng.randrange(2, 8)]
    start_ms, end_ms = recording.place(chunk)
    damaged = replaced(numbered, seq, DAMAGE[damage](chunk, rng))
    samples, holes = heard_in_windows(services, mime_type, damaged, rng)

    assert len(samples) == len(whole.samples)
    # A packet that lies across the chunk's edge is lost with it.
    assert all(start_ms - 62 <= a and b <= end_ms + 62 for a, b in holes)
    assert holes or damage == "flipped"
    for span_ms in (0, start_ms - 100), (end_ms + 300, whole.end_ms):
        assert likeness(part(samples, *span_ms), part(whole.samples, *span_ms)) > 0.99


def test_the_index_finds_every_chunk_that_may_hold_a_span_at_every_split_point(services):
    """Chunk n lies at 2n. Chunk 2 is missing, and 0, 4 and 7 could not be placed."""
    meeting_id, stored, placed = open_run(services), [0, 1, 3, 4, 5, 6, 7], [1, 3, 5, 6]
    with services.database.transaction() as db:
        for seq in stored:
            place = (2 * seq, 2 * seq + 2) if seq in placed else (None, None)
            chunks.save(db, chunks.Chunk(meeting_id, 0, seq, "x", True, *place))
        for start_ms, through_seq in product(range(-1, 17), (None, 4)):
            for end_ms in [*range(start_ms + 1, 18), None]:
                found = chunks.covering(db, meeting_id, 0, start_ms, end_ms, through_seq)
                found = [chunk.seq for chunk in found]
                allowed = [seq for seq in stored if through_seq is None or seq <= through_seq]
                until_ms = 99 if end_ms is None else end_ms
                # A chunk's last packet may end in the next one.
                needed = {n for n in allowed if start_ms < 2 * n + 2 and 2 * n - 2 < until_ms}
                assert needed <= set(found) <= set(allowed)
                assert found == sorted(found)
                assert len(set(found) & set(placed) - needed) <= 2


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_words_past_a_cut_are_not_doubled_by_a_window_that_was_once_the_tail(services, order):
    """The tail ran to 2.9 s. More audio came, and the next window took over at 2 s."""
    meeting_id, spans_ms = open_run(services), [(0, 2_900), (2_000, 4_000)]
    with services.database.transaction() as db:
        for window in order:
            start_ms, end_ms = spans_ms[window]
            lines = [
                segments.TimedSegment(
                    id=f"{window}-{at_ms}",
                    run=0,
                    window_no=window,
                    start_ms=at_ms,
                    end_ms=until_ms,
                    language="en",
                    text="Hi",
                    words=[],
                )
                for at_ms, until_ms in pairwise(range(start_ms, end_ms + 1, 500))
            ]
            row = transcripts.WindowRow(0, window, 1, start_ms, end_ms, [])
            transcripts.store(db, job(meeting_id, window, True), row, lines)
        assert [line.start_ms for line in segments.of(db, meeting_id)] == [*range(0, 4_000, 500)]
