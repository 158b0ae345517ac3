import pytest

from lastword.schemas import events
from lastword.schemas.commands import (
    AssembleAudio,
    DeleteAudio,
    Diarize,
    FinalizeWindow,
    SubmitDiarization,
)
from lastword.schemas.vocabulary import SpeakersProblem, State
from tests.rules.scene import Scene

HOSTED = {
    "diarizer": "pyannoteai",
    "pyannoteai_key": "key",
    "pyannoteai_webhook_secret": "secret",
    "public_url": "http://127.0.0.1",
}


@pytest.fixture
def scene():
    scene = Scene(**HOSTED).complete()
    scene.one(AssembleAudio)
    scene.happen(events.AudioAssembled, offsets_ms=[0])
    return scene


def submit(scene):
    submission = scene.one(SubmitDiarization).job
    scene.happen(events.DiarizationSubmitted, submission=submission)
    return submission


def test_the_audio_stays_until_the_result_and_a_repeated_answer_changes_nothing(scene):
    submission = submit(scene)
    scene.wait(1799)
    assert (scene.sent(), scene.status.state) == ([], State.DIARIZING)
    for _ in range(2):
        scene.happen(events.DiarizationAnswered, submission=submission)
    assert [type(job) for job in scene.sent()] == [Diarize]
    scene.happen(events.Diarized, speakers=2)
    scene.one(DeleteAudio)


def test_an_answer_may_overtake_the_news_of_its_submission(scene):
    submission = scene.one(SubmitDiarization).job
    scene.happen(events.DiarizationAnswered, submission=submission)
    scene.happen(events.DiarizationSubmitted, submission=submission)
    assert scene.one(Diarize).submission == submission


def test_the_service_is_asked_at_the_timeout_and_a_later_answer_is_ignored(scene):
    submission = submit(scene)
    scene.wait(1800)
    assert scene.one(Diarize).submission == submission
    scene.happen(events.Diarized, speakers=0, problem=SpeakersProblem.FAILED)
    scene.one(DeleteAudio)
    scene.sent(object)
    scene.happen(events.DiarizationAnswered, submission=submission)
    assert scene.sent(object) == []


def test_an_outage_spends_no_attempts_and_is_waited_out_within_the_limit(scene):
    for _ in range(30):
        scene.report(events.DiarizerAway, scene.one(SubmitDiarization))
        scene.wait(60)
    assert (scene.sent(DeleteAudio), scene.status.retries) == ([], 0)
    scene.report(events.DiarizerAway, scene.one(SubmitDiarization))
    assert scene.status.speakers_problem is SpeakersProblem.FAILED
    scene.one(DeleteAudio)


def test_an_answer_does_not_revive_an_erased_meeting(scene):
    submission = submit(scene)
    scene.happen(events.MeetingErased)
    scene.happen(events.AudioDeleted)
    scene.sent(object)
    scene.happen(events.DiarizationAnswered, submission=submission)
    assert (scene.sent(object), scene.meeting.wake_at_ms) == ([], None)


def test_an_old_answer_is_not_taken_for_that_to_a_second_submission(scene):
    first = submit(scene)
    scene.happen(events.DiarizationAnswered, submission=first)
    scene.happen(events.Diarized, speakers=2)
    missing = [events.WindowRef(run=0, window=0)]
    scene.report(events.DeletionRefused, scene.one(DeleteAudio), missing=missing)
    scene.transcribe(scene.one(FinalizeWindow))
    scene.sent(Diarize)
    submit(scene)
    scene.happen(events.DiarizationAnswered, submission=first)
    assert scene.sent(Diarize) == []
