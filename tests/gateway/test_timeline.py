from datetime import UTC, datetime

from lastword.gateway.timeline import Timeline
from lastword.schemas.vocabulary import GapCause
from lastword.storage.runs import RunRow
from lastword.storage.segments import SegmentRow
from lastword.storage.transcripts import GapRow, WindowRow

MISSING, LOST = GapCause.AUDIO_MISSING, GapCause.NOT_TRANSCRIBED


def run(index, duration_ms, chunks=2, last_seq=None):
    started_at = datetime(2027, 1, 4, 9 + index, tzinfo=UTC)
    return RunRow("m", index, "", started_at, False, last_seq, chunks - 1, duration_ms, None, None)


def window(index, number, start_ms, end_ms, *holes):
    return WindowRow(index, number, 1, start_ms, end_ms, [GapRow(*h, MISSING) for h in holes])


def gaps(runs, windows, complete=True):
    found = Timeline(runs, windows, complete=complete).gaps()
    return [(gap.start_ms, gap.end_ms, gap.cause) for gap in found]


def test_an_hours_pause_adds_nothing_to_the_timeline():
    timeline = Timeline([run(0, 10_000), run(1, 7_000), run(2, 1_000)], [], complete=False)
    assert [each.offset_ms for each in timeline.runs()] == [0, 10_000, 17_000]
    row = SegmentRow(id="a", run=2, window_no=0, start_ms=5, end_ms=9, language="en", text="Hi")
    assert timeline.segment(row).start_ms == 17_005


def test_a_hole_across_a_windows_edge_is_one_gap():
    windows = [window(0, 0, 0, 55, (50, 55)), window(0, 1, 55, 100, (55, 70))]
    assert gaps([run(0, 100)], windows) == [(50, 70, MISSING)]


def test_whatever_no_window_covers_is_a_gap_once_the_work_is_over():
    runs, windows = [run(0, 200), run(1, 50)], [window(0, 1, 55, 115), window(1, 0, 0, 50)]
    assert gaps(runs, windows, complete=False) == []
    assert gaps(runs, windows) == [(0, 55, LOST), (115, 200, LOST)]


def test_last_chunks_that_never_came_are_a_gap_of_their_likely_length():
    runs = [run(0, 10_000, chunks=2, last_seq=3), run(1, 5_000)]
    windows = [window(0, 0, 0, 10_000), window(1, 0, 0, 5_000, (0, 1_000))]
    assert gaps(runs, windows) == [(10_000, 21_000, MISSING)]


def test_a_run_that_cannot_be_read_is_a_gap_and_not_a_silent_meeting():
    assert gaps([run(0, 0, chunks=3)], []) == [(0, 15_000, MISSING)]
    assert gaps([run(0, 0, chunks=1)], [window(0, 0, 0, 0)]) == []
