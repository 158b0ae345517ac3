import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.processors.speakers.attribution import attribute
from lastword.processors.speakers.turns import Turn, make_turns


def line(text, start_ms=0):
    """Each word lasts 300 ms."""
    words = enumerate(text.split())
    return [(start_ms + 300 * at, start_ms + 300 * (at + 1), f" {word}") for at, word in words]


def test_a_line_gets_the_speaker_who_overlaps_it_longest():
    turns = [Turn(0, 1000, 0), Turn(1000, 1300, 1), Turn(1300, 1600, 0), Turn(1600, 2200, 1)]
    assert attribute([line("one"), line("a b c d", 1000)], turns) == [[(0, 0)], [(0, 1)]]


def test_a_line_is_split_where_the_speaker_changes():
    turns = [Turn(0, 1200, 0), Turn(1200, 2400, 1)]
    assert attribute([line("a b c d e f g h")], turns) == [[(0, 0), (4, 1)]]


def test_one_word_in_mid_phrase_is_not_a_change():
    turns = [Turn(0, 900, 0), Turn(900, 1200, 1), Turn(1200, 2100, 0), Turn(2100, 3000, 1)]
    assert attribute([line("a b c d e f g h")], turns) == [[(0, 0)]]


def test_one_word_set_off_by_punctuation_or_a_pause_is_a_change():
    turns = [Turn(0, 300, 0), Turn(300, 3000, 1)]
    lines = [line("Yes, and then we left"), line("yes") + line("and then we left", 800)]
    assert attribute(lines, turns) == 2 * [[(0, 0), (1, 1)]]


def test_a_split_moves_to_punctuation_nearby():
    turns = [Turn(0, 1500, 0), Turn(1500, 3000, 1)]
    assert attribute([line("a b c d, e f g h i j")], turns) == [[(0, 0), (4, 1)]]


def test_a_line_that_overlaps_no_turn_takes_the_nearest():
    turns = [Turn(1000, 2000, 0), Turn(9000, 10_000, 1)]
    lines = [line("a", ms) for ms in (0, 2000, 5000, 6000, 20_000)]
    assert attribute(lines, turns) == [[(0, 0)]] * 3 + [[(0, 1)]] * 2


def test_a_long_turn_counts_under_later_short_ones():
    turns = [Turn(0, 60_000, 0), Turn(1000, 1200, 1)]
    assert attribute([line("a"), line("b", 30_000)], turns) == [[(0, 0)], [(0, 0)]]


def test_speakers_with_no_line_get_no_number():
    turns = [Turn(0, 1000, 0), Turn(1000, 2000, 1), Turn(2000, 3000, 2)]
    assert attribute([line("a", 1100), line("b", 2100)], turns) == [[(0, 0)], [(0, 1)]]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.integers(0, 9000), min_size=2, max_size=12), max_size=4),
    st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 3000), st.integers(0, 3)), min_size=1),
)
def test_parts_cover_each_line_in_order(edges_ms, spans):
    lines = [[(*pair, " a,") for pair in itertools.pairwise(sorted(each))] for each in edges_ms]
    result = attribute(lines, make_turns((start, start + ms, who) for start, ms, who in spans))
    for words, parts in zip(lines, result, strict=True):
        assert parts[0][0] == 0
        assert parts[-1][0] < len(words)
        assert all(a[0] < b[0] and a[1] != b[1] for a, b in itertools.pairwise(parts))
    speakers = list(dict.fromkeys(speaker for parts in result for _, speaker in parts))
    assert speakers == list(range(len(speakers)))
