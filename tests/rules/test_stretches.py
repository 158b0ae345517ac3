"""The ranges in a row say exactly what a list of every chunk would."""

from functools import reduce
from itertools import accumulate, groupby, permutations, product

from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.streams.meeting.stretches import Stretch, holes, merged

seeded = settings(derandomize=True, deadline=None, max_examples=150)


def chunk(seq, edges_ms, placed=True):
    start_ms, end_ms = edges_ms[seq : seq + 2] if placed else (None, None)
    return Stretch(first_seq=seq, last_seq=seq, start_ms=start_ms, end_ms=end_ms)


@st.composite
def arrivals(draw):
    """Where a run's chunks begin, and news of some: in any order, repeated, placed or not."""
    lengths_ms = draw(st.lists(st.integers(1, 9_000), min_size=1, max_size=12))
    edges_ms = list(accumulate(lengths_ms, initial=0))
    news = st.builds(chunk, st.integers(0, len(lengths_ms) - 1), st.just(edges_ms), st.booleans())
    return edges_ms, draw(st.lists(news, max_size=25))


def check(edges_ms, news):
    stretches = reduce(merged, news, [])
    arrived = sorted({each.first_seq for each in news})
    rows = [
        [seq for _, seq in row] for _, row in groupby(enumerate(arrived), lambda e: e[1] - e[0])
    ]
    assert [(s.first_seq, s.last_seq) for s in stretches] == [(row[0], row[-1]) for row in rows]

    placed = {each.first_seq for each in news if each.start_ms is not None}
    for stretch, row in zip(stretches, rows, strict=True):
        known = sorted(placed.intersection(row))
        span_ms = (edges_ms[known[0]], edges_ms[known[-1] + 1]) if known else (None, None)
        assert (stretch.start_ms, stretch.end_ms) == span_ms

    found = list(holes(stretches))
    missing = set(range(max(arrived, default=0))) - set(arrived)
    assert bool(found) == bool(missing)
    for seq in missing | placed:
        in_a_hole = any(a <= edges_ms[seq] and edges_ms[seq + 1] <= b for a, b in found)
        assert in_a_hole == (seq in missing)


@seeded
@given(arrivals())
def test_stretches_hold_what_arrived_and_holes_what_did_not(run):
    check(*run)


def test_that_holds_for_every_split_and_order_of_a_short_run():
    edges_ms = [0, 5, 7, 20, 21, 30]
    for fates in product(("placed", "unplaced", "missing"), repeat=5):
        news = [chunk(n, edges_ms, f == "placed") for n, f in enumerate(fates) if f != "missing"]
        for order in permutations(news):
            check(edges_ms, order)


@seeded
@given(arrivals())
def test_news_that_is_repeated_changes_nothing(run):
    _, news = run
    stretches = reduce(merged, news, [])
    assert all(merged(stretches, each) == stretches for each in news)
