"""Which of the commands in its inbox a worker takes."""

import threading
from types import SimpleNamespace

import pytest

from lastword.processors.loop import Worker
from lastword.schemas.codec import encode
from lastword.schemas.commands import SealMeeting
from lastword.schemas.events import now_ms
from lastword.schemas.topics import QUEUES, Group

TAIL, LIVE, UPLOAD = QUEUES[Group.RECOGNISER]


class Waiting(dict):
    """An inbox with at most one command for each topic."""

    oldest = dict.get

    def put(self, topic, attempt=0, age_s=0):
        value = encode(SealMeeting(meeting_id="m", job="j", attempt=attempt, runs=0))
        sent = 1, now_ms() - age_s * 1000
        self[topic] = SimpleNamespace(topic=topic, value=lambda: value, timestamp=lambda: sent)

    def remove(self, delivery):
        del self[delivery.topic]


@pytest.mark.parametrize(("age_s", "order"), [(0, [LIVE, UPLOAD]), (60, [UPLOAD, LIVE])])
def test_urgent_jobs_keep_a_second_attempt_waiting_only_for_a_while(age_s, order):
    services = SimpleNamespace(bus=SimpleNamespace(prefix=""), settings=None)
    jobs = dict.fromkeys([TAIL, LIVE, UPLOAD])
    worker, inbox = Worker(services, Group.RECOGNISER, jobs, threading.Event()), Waiting()
    inbox.put(UPLOAD, attempt=1, age_s=age_s)
    inbox.put(LIVE)
    for expected in order:
        [(topic, _, progress)] = worker._admit(inbox)
        assert topic == expected
        worker._lanes.leave(progress)
