"""The rules' side of a replay: when a row is taken, and when a job runs again."""

from lastword.schemas import commands, events
from lastword.schemas.vocabulary import MinutesProblem, State
from lastword.streams.meeting import RowRestored
from tests.rules.scene import Scene


def row_of(scene, log_offset):
    scene.meeting.log_offset = log_offset  # As the agent notes it.
    return scene.meeting.copy()


def test_a_restored_row_sends_its_queued_jobs_and_a_newer_status():
    scene = Scene()
    scene.record(range(14))
    row, window = row_of(scene, 15), scene.one(commands.TranscribeWindow)
    scene.sent(commands.MeetingStatus)
    scene.meeting = None
    scene.happen(RowRestored, row=row)
    assert scene.one(commands.TranscribeWindow).job == window.job
    assert scene.one(commands.MeetingStatus).version == row.status.version + 1


def test_a_restored_row_is_ignored_if_an_event_got_in_first():
    scene = Scene()
    scene.record(range(14))
    row = row_of(scene, 15)
    scene.record([14])
    row_of(scene, 17)
    scene.sent()
    scene.happen(RowRestored, row=row)
    assert (scene.meeting.runs[0].chunks, scene.sent()) == (15, [])


def test_a_restored_row_never_undoes_an_erasure():
    scene = Scene()
    scene.record(range(14))
    row = row_of(scene, 99)
    scene.happen(events.MeetingErased)
    scene.happen(RowRestored, row=row)
    assert (scene.meeting.erased, scene.meeting.runs) == (True, [])


def test_a_revived_window_has_all_its_attempts_again():
    scene = Scene()
    scene.record(range(14))
    window = scene.one(commands.TranscribeWindow)
    scene.give_up(window)
    for _ in range(2):  # The event may be delivered twice.
        scene.happen(events.JobRevived, job=window.job)
    scene.fail(scene.one(commands.TranscribeWindow))
    assert (scene.sent(commands.JobGivenUp), scene.status.windows_retrying) == ([], 1)


def test_a_window_that_has_become_a_gap_is_not_revived():
    scene = Scene()
    scene.record(range(3))
    scene.end(2)
    scene.seal()
    scene.give_up(tail := scene.one(commands.FinalizeWindow))
    scene.happen(events.JobRevived, job=tail.job)
    assert scene.sent(commands.TranscribeWindow) == []


def test_an_upload_is_split_again_until_the_seal_is_sent():
    scene = Scene()
    scene.happen(events.UploadStored, run=0)
    split = scene.one(commands.SplitUpload)
    scene.record(range(14))  # Its window is still queued, which holds back the seal.
    for revived in (True, False):
        for _ in scene.policy.error_retry_ms:
            scene.fail(split)
            scene.wait(30)
            split = scene.one(commands.SplitUpload)
        scene.fail(split)
        scene.one(commands.JobGivenUp)
        if not revived:
            scene.transcribe()
            scene.one(commands.SealMeeting)
        scene.happen(events.JobRevived, job=split.job)
        assert (scene.status.failure is None) == revived
        if revived:
            split = scene.one(commands.SplitUpload)
    assert scene.sent(commands.SplitUpload) == []


def test_minutes_are_revived_only_if_they_were_given_up():
    scene = Scene().complete()
    scene.give_up(minutes := scene.one(commands.GenerateMinutes))
    scene.happen(events.JobRevived, job=minutes.job)
    assert scene.status.state is State.SUMMARIZING
    again = scene.one(commands.GenerateMinutes)
    scene.report(events.MinutesFailed, again, problem=MinutesProblem.QUOTA, hint="")
    scene.happen(events.JobRevived, job=minutes.job)
    assert scene.sent(commands.GenerateMinutes) == []
