import pytest

from lastword.schemas import events
from lastword.schemas.commands import (
    DeleteAudio,
    FinalizeWindow,
    SealMeeting,
    SplitUpload,
    TranscribeWindow,
)
from tests.rules.scene import Scene


def test_a_meeting_whose_named_chunks_have_all_arrived_goes_on_at_once():
    scene = Scene()
    scene.record(range(3))
    scene.end(2)
    scene.seal()
    tail = scene.one(FinalizeWindow)
    assert tail.is_tail
    assert not scene.status.transcript_complete
    scene.transcribe(tail)
    assert scene.status.transcript_complete


def test_a_meeting_can_end_before_it_has_started():
    scene = Scene()
    scene.end(None)
    scene.seal()
    assert scene.status.transcript_complete
    assert scene.one(DeleteAudio).windows == []


def test_an_end_that_names_no_last_chunk_allows_the_recorder_10_s():
    scene = Scene()
    scene.record(range(3))
    scene.end(None)
    scene.wait(9.9)
    scene.record([3])
    assert not scene.sent(SealMeeting)
    scene.wait(0.1)
    scene.seal()
    assert scene.one(FinalizeWindow).through_seq == 3


def test_a_recorder_that_answers_cuts_the_grace_short():
    scene = Scene()
    scene.record(range(3))
    scene.end(None)
    scene.happen(events.RunClosed, run=0, last_seq=2)
    assert scene.sent(SealMeeting)


def test_chunks_known_to_be_missing_are_waited_for_up_to_10_min():
    scene = Scene()
    scene.record(seq for seq in range(14) if seq != 3)
    scene.end(13)
    scene.wait(599)
    assert not scene.sent(SealMeeting)
    assert scene.status.awaiting_chunks
    scene.wait(1)
    scene.seal()
    assert [job.window for job in scene.sent(FinalizeWindow)] == [0, 1]


def test_the_wait_ends_when_the_missing_chunks_of_every_run_have_come():
    scene = Scene()
    scene.record([0])
    scene.happen(events.RunClosed, run=0, last_seq=1)
    scene.record([0], run=1)
    scene.end(1)
    scene.record([1], run=1)
    assert not scene.sent(SealMeeting)
    scene.record([1], run=0)
    scene.seal()
    assert [job.run for job in scene.sent(FinalizeWindow)] == [0, 1]


@pytest.mark.parametrize("last_seq", [3, None])
@pytest.mark.parametrize("outage", ["downtime", "met by the seal"])
def test_after_an_outage_a_recorder_gets_its_chance_though_the_wait_is_over(outage, last_seq):
    scene = Scene()
    scene.record(range(3))
    scene.end(last_seq)
    if outage == "downtime":
        scene.now_ms += 3_600_000
        scene.happen(events.Tick)
    else:
        scene.wait(601)
        scene.report(events.JobReturned, scene.one(SealMeeting))
    scene.wait(59)
    assert not scene.sent(SealMeeting)
    scene.record([3])
    scene.wait(1)
    scene.seal()
    assert scene.one(FinalizeWindow).through_seq == 3


def test_last_tries_go_one_at_a_time_so_that_live_meetings_get_turns():
    scene = Scene()
    scene.record(range(0, 60, 2))
    scene.end(58)
    scene.wait(600)
    scene.seal()
    for expected in ([0, 4], [1], [2], [3]):
        jobs = scene.sent(FinalizeWindow)
        assert [job.window for job in jobs] == expected
        scene.transcribe(*jobs)
    assert scene.status.transcript_complete


def test_audio_is_not_deleted_while_a_window_is_retrying():
    scene = Scene()
    scene.record(range(14))
    scene.end(13)
    for delay_s in (15, 30, 45, 60, 75):
        scene.fail(scene.one(TranscribeWindow))
        scene.wait(delay_s)
        assert not scene.sent((SealMeeting, DeleteAudio))
    scene.transcribe()
    scene.seal()
    assert not scene.sent(DeleteAudio)
    scene.transcribe()
    assert scene.one(DeleteAudio).lost == []


def test_retries_are_waited_for_no_longer_than_the_finish_wait():
    scene = Scene(finish_wait_s=5)
    scene.record(range(14))
    scene.end(13)
    scene.fail(scene.one(TranscribeWindow))
    scene.wait(5)
    scene.seal()
    assert [job.window for job in scene.sent(FinalizeWindow)] == [0, 1]


def test_a_queued_window_keeps_its_place_and_is_sent_again_every_10_min():
    scene = Scene()
    scene.record(range(14))
    first = scene.one(TranscribeWindow)
    scene.end(13)
    scene.wait(3 * 24 * 3600)
    assert [(job.job, job.attempt) for job in scene.sent()] == [(first.job, 0)] * (3 * 24 * 6)


def test_a_window_that_was_given_up_is_not_waited_for_and_gets_one_last_try():
    scene = Scene()
    scene.record(range(14))
    scene.give_up(scene.one(TranscribeWindow))
    scene.end(13)
    scene.seal()
    last_try, tail = scene.sent(FinalizeWindow)
    scene.fail(last_try)
    scene.transcribe(tail)
    assert scene.one(DeleteAudio).lost == [events.WindowRef(run=0, window=0)]
    assert (scene.status.windows_given_up, scene.status.failure) == (1, None)
    assert scene.alerts() == ["deleted_with_gaps"]


def test_the_tail_has_the_retries_of_finalizing_before_it_becomes_a_gap():
    scene = Scene()
    scene.record(range(3))
    scene.end(2)
    scene.seal()
    for delay_s in (15, 30):
        scene.fail(scene.one(FinalizeWindow))
        assert not scene.sent(DeleteAudio)
        scene.wait(delay_s)
    scene.fail(scene.one(FinalizeWindow))
    assert scene.one(DeleteAudio).lost


def test_a_stored_chunk_whose_event_was_lost_still_counts():
    scene = Scene()
    scene.record(range(12))
    scene.happen(events.RunClosed, run=0, last_seq=None)
    scene.transcribe()
    scene.end(None)
    scene.wait(10)
    scene.seal(chunks=13, highest_seq=12, end_ms=65_000)
    jobs = scene.sent(FinalizeWindow)
    assert [(job.window, job.through_seq) for job in jobs] == [(0, 12), (1, 12)]


def test_when_finalizing_is_out_of_attempts_the_meeting_fails_and_its_audio_goes():
    scene = Scene()
    scene.record(range(14))
    scene.end(13)
    scene.transcribe()
    scene.give_up(scene.one(SealMeeting))
    assert (scene.status.state, scene.status.failure) == ("failed", "finalizing")
    assert scene.one(DeleteAudio).lost == [events.WindowRef(run=0, window=1)]


def test_an_upload_that_cannot_be_split_keeps_what_it_gave_and_fails():
    scene = Scene(finish_wait_s=0)
    scene.happen(events.UploadStored, run=0)
    scene.record(range(3))
    scene.give_up(scene.one(SplitUpload))
    scene.seal()
    scene.transcribe()
    assert (scene.status.state, scene.status.windows_settled) == ("failed", 1)
    assert scene.status.upload_unfinished


def test_an_upload_that_comes_as_the_watchdog_ends_the_meeting_calls_off_the_seal():
    scene = Scene()
    scene.wait(12 * 3600)
    assert scene.one(SealMeeting).runs == 0
    scene.happen(events.UploadStored, run=0)
    for _ in range(3):
        scene.wait(600)
        assert not scene.sent(SealMeeting)
    scene.happen(events.UploadSplit, run=0, last_seq=-1)
    assert scene.one(SealMeeting).runs == 1


def test_an_upload_that_comes_as_the_maximum_age_passes_is_reported():
    scene = Scene(max_audio_age_s=60)
    scene.record(range(3))
    scene.wait(60)
    scene.happen(events.UploadStored, run=1)
    assert scene.status.upload_unfinished
    assert scene.status.transcript_complete
