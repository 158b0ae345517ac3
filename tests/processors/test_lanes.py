"""Which of a worker's jobs start, and which pause."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from lastword.processors import lanes as module
from lastword.processors.lanes import Lanes
from lastword.processors.progress import HandBack
from lastword.schemas.commands import Command
from lastword.schemas.topics import QUEUES, Group

TAIL, LIVE, UPLOAD = QUEUES[Group.RECOGNISER]


@pytest.fixture
def lanes():
    return Lanes([TAIL, LIVE, UPLOAD], width=2)


@pytest.fixture
def step(lanes):
    """Has a job take a step in a thread of its own."""
    with ThreadPoolExecutor() as threads:
        yield threads.submit
        lanes.recall()


def command(attempt=0):
    return Command(meeting_id="m", job="j", attempt=attempt)


def is_paused(step):
    return bool(wait([step], 0.1).not_done)


def test_a_full_lane_holds_up_no_other(lanes):
    first, second, third = (lanes.enter(UPLOAD, command()) for _ in range(3))
    assert (bool(first), bool(second), third) == (True, True, None)
    assert lanes.enter(TAIL, command())
    lanes.leave(first)
    assert lanes.enter(UPLOAD, command())


def test_jobs_go_on_in_order_of_urgency(lanes, step):
    upload, live, tail = (lanes.enter(topic, command()) for topic in (UPLOAD, LIVE, TAIL))
    uploads_step, lives_step = step(upload), step(live)
    step(tail).result(5)
    assert is_paused(lives_step)
    lanes.leave(tail)
    lives_step.result(5)
    assert is_paused(uploads_step)
    lanes.leave(live)
    uploads_step.result(5)


def test_a_paused_job_is_not_hung_and_can_be_recalled(lanes, step):
    upload, _ = (lanes.enter(topic, command()) for topic in (UPLOAD, TAIL))
    paused = step(upload)
    assert is_paused(paused)
    assert (upload.report().stalled_ms, upload.report().waiting_for) == (0, None)
    lanes.recall()
    assert isinstance(paused.exception(5), HandBack)


def test_tails_cannot_starve_a_live_window(lanes, step, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_S", 0.2)
    live, *_ = (lanes.enter(topic, command()) for topic in (LIVE, TAIL, TAIL))
    step(lambda: [live() for _ in range(1000)]).result(5)


def test_an_upload_waits_without_limit_only_while_there_is_no_room(lanes, step, monkeypatch):
    monkeypatch.setattr(module, "PATIENCE_S", 0.01)
    upload, live, _ = (lanes.enter(topic, command()) for topic in (UPLOAD, LIVE, LIVE))
    uploads_step = step(upload)
    assert is_paused(uploads_step)
    lanes.leave(live)
    uploads_step.result(5)


def test_a_second_attempt_runs_alone(lanes):
    first = lanes.enter(UPLOAD, command())
    assert lanes.enter(TAIL, command(attempt=1)) is None
    lanes.leave(first)
    assert lanes.enter(UPLOAD, command(attempt=1))
    assert lanes.enter(TAIL, command()) is None
