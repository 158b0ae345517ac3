from dataclasses import replace

import pytest
from pydantic import ValidationError

from lastword.schemas import events
from lastword.schemas.commands import DeleteAudio, DeliverWebhook, GenerateMinutes, JobGivenUp
from lastword.schemas.settings import Settings
from lastword.schemas.vocabulary import Failure, Service, State
from lastword.streams.meeting import Policy
from tests.rules.scene import WEBHOOKS, Scene


def told(scene):
    jobs = scene.sent(DeliverWebhook)
    for job in jobs:
        scene.happen(events.WebhookDelivered, job=job.job)
    return [job.announcement.event for job in jobs]


def test_each_step_is_told_once():
    scene = Scene(confirm_speakers=False, diarizer="live", **WEBHOOKS).complete()
    assert told(scene) == ["transcript.complete"]
    scene.happen(events.Diarized, speakers=2)
    assert told(scene) == ["speakers.ready"]
    scene.happen(events.AudioDeleted)
    assert told(scene) == ["audio.deleted"]
    scene.happen(events.MinutesWritten, request=0)
    assert told(scene) == ["minutes.ready"]
    for again in (events.AudioDeleted, events.MeetingConfirmed, events.MeetingEdited):
        scene.happen(again)
    assert (told(scene), scene.meeting.wake_at_ms) == ([], None)


def test_a_failure_is_told_with_its_reason_and_so_are_the_minutes_that_mend_it():
    scene = Scene(webhook_events=["meeting.failed", "minutes.ready"], **WEBHOOKS).complete()
    scene.happen(events.AudioDeleted)
    scene.give_up(scene.one(GenerateMinutes))
    failed = scene.one(DeliverWebhook).announcement
    assert (failed.event, failed.failure) == ("meeting.failed", Failure.MINUTES)
    scene.happen(events.MinutesRequested, request=1)
    scene.happen(events.MinutesWritten, request=1)
    assert told(scene) == ["minutes.ready"]


def test_a_receiver_that_is_down_holds_nothing_up_and_is_given_up_at_last():
    scene = Scene(webhook_events=["transcript.complete"], **WEBHOOKS).complete()
    first = job = scene.one(DeliverWebhook)
    scene.one(DeleteAudio)
    scene.happen(events.AudioDeleted)
    scene.happen(events.MinutesWritten, request=0)
    scene.beat(job, waiting_for=Service.DATABASE)
    assert (scene.status.state, scene.status.waiting_for) == (State.AWAITING_REVIEW, None)

    for pause_s in Settings().webhook_retry_s:
        scene.fail(job)
        scene.wait(pause_s - 1)
        assert scene.sent(DeliverWebhook) == []
        scene.wait(1)
        job = scene.one(DeliverWebhook)
        assert replace(job, attempt=0) == first
    scene.fail(job)
    assert scene.one(JobGivenUp).job == first.job
    assert (scene.status.state, scene.meeting.wake_at_ms) == (State.AWAITING_REVIEW, None)

    scene.happen(events.JobRevived, job=first.job)
    assert scene.one(DeliverWebhook).announcement == first.announcement


def test_regenerating_is_told_each_time_and_does_not_grow_the_row():
    scene = Scene(webhook_events=["minutes.ready"], **WEBHOOKS).complete()
    scene.happen(events.AudioDeleted)
    for request in range(20):
        scene.happen(events.MinutesRequested, request=request)
        scene.happen(events.MinutesWritten, request=request)
    assert len({job.job for job in scene.sent(DeliverWebhook)}) == 20
    assert (len(scene.meeting.jobs), len(scene.meeting.announced)) == (1, 3)


def test_turning_webhooks_on_brings_no_old_news():
    scene = Scene().complete()
    scene.policy = Policy.of(Settings(diarizer="none", **WEBHOOKS))
    scene.happen(events.AudioDeleted)
    assert told(scene) == ["audio.deleted"]


def test_nothing_more_is_told_of_an_erased_meeting():
    scene = Scene(**WEBHOOKS).complete()
    scene.fail(scene.one(DeliverWebhook))
    scene.happen(events.MeetingErased)
    scene.happen(events.AudioDeleted)
    scene.wait(3600)
    assert told(scene) == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"webhook_secret": None},
        {"webhook_secret": "whsec_c2hvcnQ="},
        {"webhook_secret": "a password, and no base64 of 24 bytes"},
        {"webhook_url": "file:///hook"},
        {"webhook_events": ["meeting.began"]},
    ],
)
def test_settings_that_could_not_work_are_refused(wrong):
    with pytest.raises(ValidationError):
        Settings(**WEBHOOKS | wrong)
