import pytest

from lastword.schemas import events
from lastword.schemas.commands import (
    DeleteAudio,
    Diarize,
    FinalizeWindow,
    JobGivenUp,
    MeetingStatus,
)
from tests.rules.scene import Scene


def test_audio_is_deleted_once_transcription_is_complete():
    scene = Scene().complete()
    assert scene.one(DeleteAudio).windows == [2]
    assert scene.status.audio_deleted_at_ms is None
    scene.happen(events.AudioDeleted)
    assert scene.status.audio_deleted_at_ms == scene.now_ms


def test_a_finished_meeting_sets_no_timer_and_is_not_revived_by_old_events():
    scene = Scene().complete()
    scene.happen(events.AudioDeleted)
    scene.happen(events.MinutesWritten, request=0)
    scene.sent(object)
    scene.record(range(30))
    scene.end(29)
    assert (scene.sent(object), scene.meeting.wake_at_ms) == ([], None)


def test_deletion_is_never_given_up():
    scene = Scene().complete()
    for _ in range(20):
        scene.fail(scene.one(DeleteAudio))
        scene.wait(30)
        scene.beat(scene.one(DeleteAudio))
        scene.wait(50)
    assert scene.sent(DeleteAudio)
    assert not scene.sent(JobGivenUp)


def test_a_transcript_that_postgresql_has_lost_is_made_again_before_deletion():
    scene = Scene().complete()
    missing = [events.WindowRef(run=0, window=1)]
    scene.report(events.DeletionRefused, scene.one(DeleteAudio), missing=missing)
    again = scene.one(FinalizeWindow)
    assert (again.window, scene.sent(DeleteAudio)) == (1, [])
    scene.transcribe(again)
    assert scene.sent(DeleteAudio)


@pytest.mark.parametrize("stage", ["created", "recording", "diarizing", "deleted"])
def test_erasing_drops_all_work_and_deletes_at_any_stage(stage):
    scene = Scene(diarizer="live")
    if stage == "recording":
        scene.record(range(14))
    elif stage != "created":
        scene.complete().one(Diarize)
    if stage == "deleted":
        scene.happen(events.Diarized, speakers=2)
        scene.happen(events.AudioDeleted)
        scene.happen(events.MinutesWritten, request=0)
        scene.wait(7200)
    scene.sent(object)

    scene.happen(events.MeetingErased)
    assert scene.alerts() == []
    deletion = scene.one(DeleteAudio)
    assert deletion.erased
    scene.beat(deletion)
    scene.happen(events.AudioDeleted)
    scene.record(range(30))
    scene.happen(events.MinutesRequested, request=1)
    scene.wait(48 * 3600)
    assert scene.sent() == scene.sent(MeetingStatus) == []
