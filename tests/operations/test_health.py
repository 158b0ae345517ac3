import socket
import subprocess
import sys
import threading
from contextlib import closing

import httpx
import pytest

from lastword import pulse
from lastword.cli.watchdog import LOOKS, Watchdog
from lastword.gateway.stream_health import CRASHING, STALLED, StreamHealth
from lastword.processors.inbox import Inbox
from lastword.processors.loop import Worker
from lastword.schemas.commands import GenerateMinutes, SplitUpload
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Group, Topic
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable
from tests.operations.scraping import scrape
from tests.waiting import eventually

HUNG_STREAM = """
import asyncio
from lastword.cli.run import run
from lastword.streams.agent import MeetingAgent

MeetingAgent._apply = lambda *_: asyncio.Event().wait()
run(["stream"])
"""


def stalls(watchdog, consumer, between=lambda: None):
    for _ in range(LOOKS + 1):
        between()
        if watchdog.is_stalled(consumer):
            return True
    return False


def test_a_worker_has_stalled_only_if_it_leaves_work_waiting_for_no_reason(bare, monkeypatch):
    stop, finish, waited = threading.Event(), threading.Event(), threading.Event()
    done = []

    def job(command, _):
        if not waited.is_set():
            waited.set()
            raise Unavailable(Service.DATABASE, "Away.")
        finish.wait()
        done.append(command)

    def send():
        bare.bus.publish(GenerateMinutes(meeting_id="m", job="j", attempt=0, request=0))

    def next_beat():
        beats = consumer.beats
        eventually(lambda: consumer.beats > beats)

    monkeypatch.setattr("lastword.processors.loop.POLL_S", 0.05)
    monkeypatch.setattr("lastword.processors.loop.PAUSES_S", (0.2, 0.2))
    watchdog = Watchdog(bare.settings)
    worker = Worker(bare, Group.MINUTES, {Topic.MINUTES_GENERATE: job}, stop)
    (thread := threading.Thread(target=worker.run)).start()
    try:
        send(), send()
        assert waited.wait(60)
        (consumer,) = (each for each in pulse.WATCHED if each.group is Group.MINUTES)
        assert not stalls(watchdog, consumer, next_beat), "an outage, then a long job"
        finish.set()
        eventually(lambda: len(done) == 2)
        assert not stalls(watchdog, consumer), "idle"

        monkeypatch.setattr(Inbox, "oldest", lambda *_: stop.wait() and None)
        send()
        assert stalls(watchdog, consumer)
    finally:
        finish.set()
        stop.set()
        thread.join()


def test_a_consumer_with_no_partitions_has_stalled_unless_another_has_them(bare):
    bare.bus.publish(SplitUpload(meeting_id="m", job="j", attempt=0, run=0))
    watchdog, spare = Watchdog(bare.settings), pulse.Pulse(Group.UPLOADS)
    assert stalls(watchdog, spare)
    with closing(bare.bus.consumer(Group.UPLOADS)) as other:
        other.subscribe([bare.bus.prefix + Topic.UPLOAD_SPLIT])
        assert other.poll(60)
        assert not watchdog.is_stalled(spare)


def test_a_hung_stream_processor_is_not_ready_and_exits(install):
    with install(["gateway"], stall_s=2) as stack:
        command = [sys.executable, "-c", HUNG_STREAM]
        stream = subprocess.Popen(command, env=stack.environment, stderr=subprocess.PIPE, text=True)
        try:
            stack.wait_until_listening()
            eventually(lambda: "stream processor" not in stack.api.get("/readyz").text)
            stack.api.create()
            assert "has work waiting and takes none" in stream.communicate(timeout=60)[1]
        finally:
            stream.kill()
        eventually(lambda: STALLED in stack.api.get("/readyz").text)
        assert scrape(stack.api)["stream_stalled"] == 1


def test_a_probe_is_answered_on_loopback_while_the_watchdog_runs():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    watchdog = Watchdog(Settings(stall_s=86_400))
    watchdog.answer_probes(port)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
        assert client.get("/healthz").status_code == 503
        watchdog.start()
        assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        (["a", "", "b", "", "c", "", "d"], CRASHING),
        (["a", "", "b", "", "c", "", *"ddddd"], None),  # It has recovered.
        (["abc"] * 5 + ["bcd", "cde", "def"], None),  # A rolling deploy.
    ],
)
def test_a_stream_processor_that_keeps_restarting_is_not_ready(members, problem):
    health = StreamHealth(Settings())
    for step, present in enumerate(members):
        health.see_members(set(present), now_s=5 * step)
    assert health.problem == problem
