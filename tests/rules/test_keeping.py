import pytest
from pydantic import ValidationError

from lastword.schemas import events
from lastword.schemas.commands import DeleteAudio, Diarize, FinalizeWindow
from lastword.schemas.settings import Settings
from tests.rules.scene import Scene

WEEK_S = 7 * 24 * 3600


def kept(**settings):
    scene = Scene(**{"keep_audio_s": WEEK_S} | settings).complete()
    trim = scene.one(DeleteAudio)
    assert trim.spare_chunks
    scene.happen(events.AudioTrimmed, job=trim.job)
    scene.happen(events.MinutesWritten, request=0)
    return scene


def is_deleting(scene):
    return [job.spare_chunks for job in scene.sent(DeleteAudio)] == [False]


def test_the_audio_is_kept_for_a_week_after_end_with_no_alert():
    scene = kept()
    assert scene.status.audio_kept_until_ms == scene.status.ended_at_ms + WEEK_S * 1000
    scene.wait(WEEK_S - 1)
    assert (scene.sent(DeleteAudio), scene.alerts(), scene.status.audio_is_kept) == ([], [], True)
    scene.wait(1)
    assert is_deleting(scene)
    assert not scene.status.audio_is_kept


def test_no_installation_can_keep_it_longer():
    with pytest.raises(ValidationError):
        Settings(keep_audio_s=WEEK_S + 1)


@pytest.mark.parametrize(
    "ending", [events.MeetingConfirmed, events.AudioAbandoned, events.MeetingErased]
)
def test_people_can_end_the_keeping_and_an_edit_does_not_renew_it(ending):
    scene = kept()
    scene.happen(ending)
    scene.happen(events.MeetingEdited)
    assert is_deleting(scene)
    assert (scene.meeting.abandonment, scene.meeting.audio_is_kept) == (None, False)


def test_the_maximum_age_comes_first():
    scene = kept(max_audio_age_s=600)
    assert scene.status.audio_kept_until_ms == scene.meeting.first_audio_at_ms + 600_000
    scene.wait(600)
    assert is_deleting(scene)


def test_a_deletion_that_sticks_is_overdue_an_hour_after_the_keeping():
    scene = kept()
    scene.wait(24 * 3600)
    scene.happen(events.MeetingConfirmed)
    scene.wait(3599)
    assert scene.alerts() == []
    scene.wait(1)
    assert (scene.alerts(), scene.status.audio_overdue) == (["audio_overdue"], True)


def test_slow_work_is_overdue_only_until_it_is_done():
    scene = Scene(keep_audio_s=WEEK_S, diarizer="live").complete()
    scene.wait(3600)
    assert (scene.status.audio_overdue, scene.status.audio_is_kept) == (True, False)
    scene.happen(events.Diarized, speakers=2)
    assert (scene.status.audio_overdue, scene.status.audio_is_kept) == (False, True)


def test_the_limit_never_cuts_the_work_short():
    scene = Scene(keep_audio_s=1, diarizer="live").complete()
    scene.wait(60)
    assert (len(scene.sent(Diarize)), scene.sent(DeleteAudio)) == (1, [])
    scene.happen(events.Diarized, speakers=2)
    assert is_deleting(scene)


def test_a_transcript_that_postgresql_lost_is_made_again_before_the_review():
    scene = Scene(keep_audio_s=WEEK_S).complete()
    missing = [events.WindowRef(run=0, window=0)]
    scene.report(events.DeletionRefused, scene.one(DeleteAudio), missing=missing)
    assert not scene.status.audio_is_kept
    scene.transcribe(scene.one(FinalizeWindow))
    assert scene.one(DeleteAudio).spare_chunks
    assert scene.status.audio_is_kept


def test_a_meeting_with_no_audio_keeps_none():
    scene = Scene(keep_audio_s=WEEK_S)
    scene.end(None)
    scene.seal()
    assert is_deleting(scene)
