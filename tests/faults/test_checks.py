"""The checks can fail, and the stand-in recogniser hears what is done to its audio."""

from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest

from tests.faults import checks, tones
from tests.faults.traffic import Meeting

EXPORT = {
    "state": "awaiting_review",
    "notices": [],
    "duration_ms": 2000,
    "gaps": [],
    "segments": [
        {"start_ms": 650, "end_ms": 950, "text": "word0"},
        {"start_ms": 1650, "end_ms": 1950, "text": "word1"},
    ],
}
HARMS = {
    checks.comes_to_rest: lambda m, _: m.export.update(state="ended"),
    checks.nothing_is_refused: lambda m, _: m.refusals.append("PUT: 410"),
    checks.no_acknowledged_chunk_is_lost: lambda m, _: m.export.update(duration_ms=1000),
    checks.no_audio_is_deleted_early: lambda m, _: m.lines_when_audio_went.pop(),
    checks.no_audio_is_left_behind: lambda _, store: (store / "m" / ".unfinished").touch(),
    checks.no_segment_is_doubled: lambda m, _: m.export["segments"].extend(EXPORT["segments"]),
    checks.the_speech_is_the_same_as_with_no_faults: lambda m, _: m.export["segments"].pop(),
}


@pytest.mark.parametrize("check", checks.CHECKS)
def test_each_check_notices_its_harm(check, tmp_path):
    meeting = Meeting(SimpleNamespace(expected=EXPORT), "m", finished_s=1, export=deepcopy(EXPORT))
    meeting.lines_when_audio_went = ["word0", "word1"]
    (tmp_path / "m").mkdir()
    assert not check(meeting, tmp_path)
    HARMS[check](meeting, tmp_path)
    assert check(meeting, tmp_path)


def test_a_lost_or_doubled_second_is_heard():
    first, _, third = np.split(tones.speak([7, 8, 9]), 3)
    heard = list(tones.hear(np.concatenate([first, third, third])))
    assert heard == [(650, 950, 7), (1650, 1950, 9), (2650, 2950, 9)]
