from hypothesis import given, settings
from hypothesis import strategies as st

from lastword.schemas import events
from lastword.schemas.codec import encode
from lastword.schemas.commands import (
    SealMeeting,
    SplitUpload,
    TranscribeUploadWindow,
    TranscribeWindow,
)
from tests.rules.scene import Scene


def test_a_meeting_moves_between_in_progress_and_paused_until_it_ends():
    scene = Scene()
    states = [scene.status.state]
    for kind, fields in [
        (events.RunOpened, {"run": 0}),
        (events.RunClosed, {"run": 0, "last_seq": -1}),
        (events.RunOpened, {"run": 1}),
        (events.EndRequested, {"last_seq": -1}),
        (events.RunOpened, {"run": 2}),
    ]:
        scene.happen(kind, **fields)
        states.append(scene.status.state)
    assert states == ["not_started", "in_progress", "paused", "in_progress", "ended", "ended"]
    assert scene.meeting.open_run is None


def test_a_window_is_sent_when_its_audio_is_complete():
    scene = Scene()
    scene.record(range(12))
    assert scene.windows_sent() == []  # Until audio follows it, it is the tail.
    scene.record([12])
    window = scene.one(TranscribeWindow)
    assert (window.window, window.is_tail, window.through_seq) == (0, False, 12)


def test_a_window_with_a_hole_is_held_and_does_not_hold_up_later_ones():
    scene = Scene()
    scene.record(seq for seq in range(37) if seq != 3)
    assert scene.windows_sent() == [1, 2]
    scene.record([3])
    assert scene.windows_sent() == [0]


def test_a_hole_where_two_windows_meet_holds_both():
    scene = Scene()
    scene.record(seq for seq in range(37) if seq != 10)
    assert scene.windows_sent() == [2]


def test_chunks_that_come_before_the_header_count_once_they_are_placed():
    scene = Scene()
    for seq in range(1, 14):
        scene.happen(events.ChunkStored, run=0, seq=seq, start_ms=None, end_ms=None)
    assert scene.windows_sent() == []
    scene.record(range(14))
    assert scene.windows_sent() == [0]


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(st.permutations([*range(30), 0, 7, 12, 29]))
def test_chunks_twice_late_or_out_of_order_send_each_window_once(order):
    scene = Scene()
    scene.record(order)
    assert sorted(scene.windows_sent()) == [0, 1]
    assert len(scene.meeting.runs[0].stretches) == 1


def test_closing_a_run_sends_its_tail():
    scene = Scene()
    scene.record(range(3))
    scene.happen(events.RunClosed, run=0, last_seq=2)
    assert scene.one(TranscribeWindow).is_tail


def test_a_closed_runs_tail_waits_for_the_chunks_that_were_named():
    scene = Scene()
    scene.record(range(3))
    scene.happen(events.RunClosed, run=0, last_seq=3)
    assert scene.windows_sent() == []
    scene.record([3])
    assert scene.windows_sent() == [0]


def test_new_audio_unsettles_a_transcribed_window():
    scene = Scene()
    scene.record(range(12))
    scene.happen(events.RunClosed, run=0, last_seq=None)
    scene.transcribe()
    assert scene.status.windows_settled == 1
    scene.record([12])
    assert scene.status.windows_settled == 0
    assert [(job.window, job.is_tail) for job in scene.sent(TranscribeWindow)] == [
        (0, False),
        (1, True),
    ]


def test_only_a_result_for_the_current_revision_settles_a_window():
    scene = Scene()
    scene.record(range(3))
    scene.happen(events.RunClosed, run=0, last_seq=None)
    stale = scene.one(TranscribeWindow)
    scene.record([3])
    current = scene.one(TranscribeWindow)
    scene.transcribe(stale)
    assert scene.status.windows_settled == 0
    scene.transcribe(current, current, stale)
    assert scene.status.windows_settled == 1


def test_a_repeated_chunk_unsettles_nothing():
    scene = Scene()
    scene.record(range(13))
    scene.transcribe()
    scene.record(range(13))
    assert scene.windows_sent() == []


def test_one_stray_timestamp_does_not_cost_the_audio_that_follows():
    scene = Scene()
    scene.record([0])
    scene.happen(events.ChunkStored, run=0, seq=1, start_ms=130_000, end_ms=135_000)
    scene.transcribe()
    scene.record([2])
    assert 0 in scene.windows_sent()


def test_a_silent_run_gets_its_tail_transcribed_but_stays_open():
    scene = Scene()
    scene.record(range(3))
    scene.wait(599)
    assert scene.windows_sent() == []
    scene.wait(1)
    assert scene.windows_sent() == [0]
    assert scene.status.state == "in_progress"


def test_the_watchdog_ends_a_meeting_that_is_idle_for_12_hours():
    scene = Scene()
    scene.wait(3600)
    scene.happen(events.RunOpened, run=0)
    scene.wait(12 * 3600 - 1)
    assert scene.status.state == "in_progress"
    scene.wait(11)
    assert scene.status.state == "ended"
    assert scene.sent(SealMeeting)


def test_a_meeting_keeps_its_window_length_when_the_setting_changes():
    scene = Scene(window_s=10)
    scene.policy = Scene().policy
    scene.record(range(3))
    assert scene.one(TranscribeWindow).window_ms == 10_000


def test_the_row_is_no_larger_after_many_hours():
    scene = Scene()
    sizes = []
    for hour in range(3):
        for minute in range(60):
            seq = hour * 60 + minute
            times = {"start_ms": seq * 60_000, "end_ms": (seq + 1) * 60_000}
            scene.happen(events.ChunkStored, run=0, seq=seq, **times)
            scene.transcribe()
        sizes.append(len(encode(scene.meeting)))
    assert max(sizes) < 200


def test_an_upload_goes_through_windows_a_few_at_a_time_in_its_own_queue():
    scene = Scene(windows_at_once=2)
    scene.happen(events.UploadStored, run=0)
    scene.one(SplitUpload)
    scene.record(range(50))
    scene.happen(events.UploadSplit, run=0, last_seq=49)
    for expected in ([0, 1], [2, 3]):
        assert not scene.sent(SealMeeting)
        windows = scene.sent(TranscribeUploadWindow)
        assert [job.window for job in windows] == expected
        scene.transcribe(*windows)
    assert scene.sent(SealMeeting)
