import pytest

from lastword.schemas import events
from lastword.schemas.commands import (
    AssembleAudio,
    DeleteAudio,
    Diarize,
    EmbedVoices,
    GenerateMinutes,
    JobGivenUp,
)
from lastword.schemas.vocabulary import MinutesProblem, SpeakersProblem
from tests.rules.scene import Scene


def diarized(speakers, **options):
    scene = Scene(diarizer="live", **options).complete()
    scene.happen(events.Diarized, speakers=speakers)
    return scene


def minutes_fail(scene, problem):
    scene.report(events.MinutesFailed, scene.one(GenerateMinutes), problem=problem, hint="Fix.")


def test_voices_are_embedded_during_the_meeting():
    scene = Scene(diarizer="live")
    scene.record(range(14))
    scene.transcribe()
    assert scene.one(EmbedVoices).window == 0


def test_audio_is_kept_until_diarization_has_finished_and_waits_for_no_person():
    scene = Scene(diarizer="live").complete()
    assert scene.one(Diarize).assembled_offsets_ms is None
    assert (scene.status.state, scene.sent(DeleteAudio)) == ("diarizing", [])
    scene.happen(events.Diarized, speakers=3)
    assert scene.status.state == "awaiting_speakers"
    assert scene.sent(DeleteAudio)


def test_a_whole_file_engine_gets_the_assembled_audio():
    scene = Scene(diarizer="pipeline").complete()
    assert scene.one(AssembleAudio).runs == 1
    assert scene.sent() == []
    scene.happen(events.AudioAssembled, offsets_ms=[0])
    assert scene.one(Diarize).assembled_offsets_ms == [0]


@pytest.mark.parametrize(("diarizer", "job"), [("live", Diarize), ("pipeline", AssembleAudio)])
def test_after_two_retries_the_meeting_goes_on_without_speakers(diarizer, job):
    scene = Scene(diarizer=diarizer).complete()
    for delay_s in (15, 30):
        scene.fail(scene.one(job))
        scene.wait(delay_s - 0.1)
        assert not scene.sent((job, DeleteAudio))
        scene.wait(0.1)
    scene.fail(scene.one(job))
    assert scene.sent(JobGivenUp)
    assert scene.sent(DeleteAudio)
    assert (scene.status.state, scene.status.speakers_problem) == ("summarizing", "speakers_failed")


def test_a_missing_speaker_model_is_reported_with_its_fix():
    scene = Scene(diarizer="live").complete()
    scene.happen(events.Diarized, speakers=0, problem=SpeakersProblem.NO_MODEL, hint="Set it.")
    assert (scene.status.state, scene.status.speakers_hint) == ("summarizing", "Set it.")


def test_giving_up_while_diarizing_costs_the_speakers_and_no_words():
    scene = Scene(diarizer="live").complete()
    scene.happen(events.AudioAbandoned)
    assert scene.one(DeleteAudio).lost == []
    assert (scene.status.abandonment, scene.status.speakers_problem) == (None, "speakers_skipped")


@pytest.mark.parametrize(("speakers", "confirm_speakers"), [(0, True), (1, True), (4, False)])
def test_minutes_start_at_once_when_there_is_nothing_to_confirm(speakers, confirm_speakers):
    assert diarized(speakers, confirm_speakers=confirm_speakers).sent(GenerateMinutes)


def test_minutes_start_when_the_speakers_are_confirmed():
    scene = diarized(2)
    assert not scene.sent(GenerateMinutes)
    scene.happen(events.SpeakersConfirmed)
    assert scene.sent(GenerateMinutes)


def test_minutes_wait_15_min_for_a_person_and_that_raises_no_alert():
    scene = diarized(2)
    scene.happen(events.AudioDeleted)
    scene.wait(899)
    assert not scene.sent(GenerateMinutes)
    scene.wait(1)
    assert scene.sent(GenerateMinutes)
    scene.happen(events.MinutesWritten, request=0)
    scene.wait(48 * 3600)
    assert (scene.status.state, scene.alerts()) == ("awaiting_review", [])


def test_a_model_that_is_out_of_quota_is_not_retried():
    scene = diarized(1)
    minutes_fail(scene, MinutesProblem.QUOTA)
    scene.wait(7200)
    assert not scene.sent(GenerateMinutes)
    assert (scene.status.state, scene.status.minutes_problem) == (
        "awaiting_review",
        "minutes_quota",
    )


@pytest.mark.parametrize(
    ("problem", "state"),
    [(MinutesProblem.EMPTY, "awaiting_review"), (MinutesProblem.ERROR, "failed")],
)
def test_an_empty_answer_or_an_error_is_retried_twice(problem, state):
    scene = diarized(1)
    for delay_s in (15, 30, 3600):
        assert scene.status.state == "summarizing"
        minutes_fail(scene, problem)
        scene.wait(delay_s)
    assert not scene.sent(GenerateMinutes)
    assert (scene.status.state, scene.status.minutes_problem) == (state, problem)


def test_an_unreachable_model_is_tried_each_minute_for_an_hour_by_the_clock():
    scene = diarized(1)
    tries = 0
    while scene.status.state == "summarizing":
        minutes_fail(scene, MinutesProblem.UNREACHABLE)
        assert all(job.errors == 0 for job in scene.meeting.jobs)
        scene.wait(59)
        assert not scene.sent(GenerateMinutes)
        scene.wait(61)  # Each try takes a minute to time out.
        tries += 1
    assert (tries, scene.status.state) == (31, "failed")


def test_regenerating_leads_out_of_failed():
    scene = diarized(1)
    scene.give_up(scene.one(GenerateMinutes))
    assert scene.status.state == "failed"
    for _ in range(2):
        scene.happen(events.MinutesRequested, request=1)
    assert scene.one(GenerateMinutes).request == 1
    scene.happen(events.MinutesWritten, request=0)
    assert scene.status.state == "summarizing"
    scene.happen(events.MinutesWritten, request=1)
    assert (scene.status.state, scene.status.minutes_problem) == ("awaiting_review", None)


def test_confirmed_is_not_a_lock():
    scene = diarized(1)
    scene.happen(events.MinutesWritten, request=0)
    scene.happen(events.MeetingConfirmed)
    assert scene.status.state == "confirmed"
    scene.happen(events.MeetingEdited)
    assert scene.status.state == "awaiting_review"
