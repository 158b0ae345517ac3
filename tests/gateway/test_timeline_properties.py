"""Whatever befell its windows, a finished timeline is all transcript or gap, and never both."""

from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.gateway.timeline import Timeline
from lastword.storage.segments import SegmentRow
from tests.gateway.test_timeline import LOST, MISSING, run, window

seeded = settings(derandomize=True, deadline=None, max_examples=200)


@st.composite
def meetings(draw):
    """Runs and their stored windows, and for each millisecond its gap's cause, or None."""
    runs, windows, causes = [], [], []
    for index in range(draw(st.integers(0, 3))):
        lengths_ms = draw(st.lists(st.integers(1, 12), max_size=5))
        edges_ms = list(accumulate(lengths_ms, initial=0))
        runs.append(run(index, edges_ms[-1], chunks=len(lengths_ms)))
        for number, (start_ms, end_ms) in enumerate(pairwise(edges_ms)):
            if draw(st.booleans()):
                causes += [LOST] * (end_ms - start_ms)
                continue
            bounds_ms = sorted(draw(st.sets(st.integers(start_ms, end_ms), max_size=4)))
            holes = list(zip(bounds_ms[::2], bounds_ms[1::2], strict=False))
            windows.append(window(index, number, start_ms, end_ms, *holes))
            in_hole = (any(a <= ms < b for a, b in holes) for ms in range(start_ms, end_ms))
            causes += [MISSING if missing else None for missing in in_hole]
    return runs, windows, causes


def by_millisecond(gaps):
    return [(ms, gap.cause) for gap in gaps for ms in range(gap.start_ms, gap.end_ms)]


@seeded
@given(meetings())
def test_each_untranscribed_millisecond_is_in_one_gap_with_its_cause(meeting):
    runs, windows, causes = meeting
    gaps = Timeline(runs, windows, complete=True).gaps()
    assert by_millisecond(gaps) == [(ms, cause) for ms, cause in enumerate(causes) if cause]
    assert all(a.end_ms < b.start_ms or a.cause != b.cause for a, b in pairwise(gaps))


@seeded
@given(meetings())
def test_a_window_that_may_yet_come_is_no_gap(meeting):
    runs, windows, causes = meeting
    gaps = Timeline(runs, windows, complete=False).gaps()
    assert by_millisecond(gaps) == [(ms, c) for ms, c in enumerate(causes) if c is MISSING]


@seeded
@given(
    st.lists(
        st.tuples(st.integers(0, 10**7), st.integers(1, 50), st.none() | st.integers(0, 60)),
        max_size=6,
    )
)
def test_runs_follow_one_another_and_segments_move_with_their_run(shapes):
    runs = [run(index, *shape) for index, shape in enumerate(shapes)]
    timeline = Timeline(runs, [], complete=True)
    at_ms = 0
    for row, shown in zip(runs, timeline.runs(), strict=True):
        line = SegmentRow(
            id="a", run=row.run, window_no=0, start_ms=0, end_ms=7, language="en", text="Hi"
        )
        segment = timeline.segment(line)
        assert (shown.offset_ms, segment.start_ms, segment.end_ms) == (at_ms, at_ms, at_ms + 7)
        assert shown.duration_ms >= row.duration_ms
        at_ms += shown.duration_ms
    assert sum(gap.end_ms - gap.start_ms for gap in timeline.gaps()) == at_ms
