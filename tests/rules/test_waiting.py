"""Waiting is not failing."""

import pytest

from lastword.schemas import events
from lastword.schemas.commands import DeleteAudio, JobGivenUp, TranscribeWindow
from lastword.schemas.vocabulary import Service
from tests.rules.scene import Scene


@pytest.fixture
def scene():
    scene = Scene(idle_run_s=10**6, idle_meeting_s=10**6)
    scene.record(range(13))
    return scene


def spent(scene):
    [job] = scene.meeting.jobs
    return job.errors, job.reclaims, job.overdues


def test_a_job_with_no_worker_spends_no_attempts(scene):
    scene.wait(24 * 3600)
    assert spent(scene) == (0, 0, 0)


@pytest.mark.parametrize("service", Service)
def test_an_outage_spends_no_attempts_and_costs_no_audio(scene, service):
    job = scene.one(TranscribeWindow)
    scene.end(12)
    for _ in range(400):
        scene.beat(job, waiting_for=service)
        scene.wait(10)
    assert scene.sent() == []
    assert spent(scene) == (0, 0, 0)
    assert scene.status.waiting_for is service
    assert scene.status.audio_overdue
    assert scene.alerts() == ["audio_overdue"]


def test_a_failed_window_is_retried_after_15_30_45_60_and_75_s_then_given_up(scene):
    scene.fail(scene.one(TranscribeWindow))
    for delay_s in (15, 30, 45, 60, 75):
        scene.wait(delay_s - 0.1)
        assert scene.sent((TranscribeWindow, JobGivenUp)) == []
        scene.wait(0.1)
        scene.fail(scene.one(TranscribeWindow))
    scene.wait(3600)
    assert scene.one(JobGivenUp).reason == "Error"
    assert scene.sent() == []


def test_a_repeated_failure_report_counts_once(scene):
    job = scene.one(TranscribeWindow)
    for _ in range(9):
        scene.fail(job)
    assert spent(scene) == (1, 0, 0)


def test_a_dead_workers_job_runs_again_within_30_s_three_times(scene):
    for _ in range(4):
        assert not scene.sent(JobGivenUp)
        scene.beat(scene.one(TranscribeWindow))
        scene.wait(29)
    scene.wait(11)
    assert scene.sent(JobGivenUp)
    assert scene.sent() == []
    assert spent(scene) == (0, 4, 0)


@pytest.mark.parametrize("outage_s", [21, 3 * 24 * 3600])
def test_kafkas_outage_is_not_taken_for_the_last_workers_death(scene, outage_s):
    for _ in range(3):
        scene.beat(scene.one(TranscribeWindow))
        scene.wait(20)
    scene.beat(job := scene.one(TranscribeWindow))
    scene.now_ms += outage_s * 1000
    scene.happen(events.Tick)
    scene.wait(8)
    scene.beat(job)
    assert not scene.sent(JobGivenUp)
    assert spent(scene) == (0, 3, 0)


def test_a_worker_that_is_heard_from_again_has_cost_no_reclaim(scene):
    for _ in range(10):
        job = scene.one(TranscribeWindow)
        scene.beat(job)
        scene.wait(120)
        scene.beat(job)
    assert spent(scene) == (0, 0, 0)


def test_each_of_several_silent_workers_is_refunded_when_it_speaks(scene):
    attempts = []
    for _ in range(3):
        attempts.append(scene.one(TranscribeWindow))
        scene.beat(attempts[-1])
        scene.wait(20)
    for attempt in attempts * 2:
        scene.beat(attempt)
    assert spent(scene) == (0, 0, 0)


def test_a_result_counts_even_from_a_worker_that_was_taken_for_dead(scene):
    job = scene.one(TranscribeWindow)
    scene.beat(job)
    scene.wait(60)
    scene.transcribe(job)
    assert scene.meeting.jobs == []


def test_a_job_that_is_handed_back_is_sent_again_at_no_cost(scene):
    for _ in range(10):
        scene.report(events.JobReturned, scene.one(TranscribeWindow))
    assert spent(scene) == (0, 0, 0)


def test_a_job_with_no_progress_is_reissued_once_with_an_alert(scene):
    job = scene.one(TranscribeWindow)
    scene.beat(job, stalled_s=599)
    assert scene.sent() == []
    scene.beat(job, stalled_s=600)
    assert scene.alerts() == ["job_overdue"]
    scene.beat(scene.one(TranscribeWindow), stalled_s=600)
    assert scene.sent(JobGivenUp)


def test_errors_are_counted_apart_from_reclaims(scene):
    for _ in range(3):
        scene.beat(scene.one(TranscribeWindow))
        scene.wait(20)
    for delay_s in (15, 30, 45, 60, 75):
        scene.fail(scene.one(TranscribeWindow))
        scene.wait(delay_s)
    assert scene.sent(TranscribeWindow)
    assert not scene.sent(JobGivenUp)


def test_the_owner_can_give_up_and_pending_windows_are_counted(scene):
    scene.give_up(scene.one(TranscribeWindow))
    scene.end(13)
    scene.happen(events.AudioAbandoned)
    assert len(scene.one(DeleteAudio).lost) == 2
    status = scene.status
    assert (status.windows_given_up, status.windows_abandoned, status.abandonment) == (
        1,
        1,
        "owner",
    )


def test_past_a_maximum_age_unsettled_windows_become_gaps():
    scene = Scene(max_audio_age_s=7200)
    scene.wait(100)
    scene.record(range(13))
    scene.wait(7199)
    assert not scene.sent(DeleteAudio)
    scene.wait(1)
    assert len(scene.one(DeleteAudio).lost) == 2
    assert scene.status.abandonment == "max_age"
