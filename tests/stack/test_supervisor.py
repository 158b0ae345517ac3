import os
import signal
import subprocess
import threading

import psutil
import pytest

from lastword.cli.stack import StackError, child
from lastword.cli.stack.child import Program
from lastword.cli.stack.identity import Identity
from lastword.cli.stack.signals import stop_signals_interrupt
from lastword.cli.stack.supervisor import Supervisor
from tests.waiting import eventually


@pytest.fixture
def supervisor(tmp_path):
    supervisor = Supervisor(logs=tmp_path, records=tmp_path)
    supervisor.begin()
    yield supervisor
    supervisor.drain([])


@pytest.fixture
def start(supervisor, tmp_path):
    """Starts a child that runs `setup` and then idles."""

    def start(name, setup=":", **options):
        script = f"{setup}; touch {name}.up; while :; do sleep 0.05; done"
        supervisor.start(Program(name, ["sh", "-c", script], os.environ, tmp_path, **options))
        eventually((tmp_path / f"{name}.up").exists)
        return Identity.of(supervisor.pid(name))

    return start


def test_a_child_that_dies_is_restarted(supervisor, start):
    first = start("worker")
    first.process().kill()
    eventually(lambda: supervisor.pid("worker") != first.pid)
    assert psutil.Process(supervisor.pid("worker")).status() != psutil.STATUS_ZOMBIE


def test_a_child_that_keeps_dying_is_reported_with_its_log(supervisor, tmp_path):
    supervisor.start(Program("worker", ["sh", "-c", "echo no such thing; exit 3"], os.environ))
    with pytest.raises(StackError) as failure:
        supervisor.wait_until(lambda: False, "worker", timeout_s=60)
    assert str(failure.value).startswith(f"worker keeps stopping. See {tmp_path}/worker.log")
    assert str(failure.value).endswith("no such thing")


def test_a_child_never_runs_if_its_supervisor_ends_before_recording_it(tmp_path):
    started = []

    def end(unrecorded):
        started.append(unrecorded.process)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        child.Child(Program("worker", ["touch", "ran"], os.environ, tmp_path), tmp_path, end)
    started[0].wait(60)
    assert not (tmp_path / "ran").exists()


def test_each_stage_finishes_before_the_next_is_asked_to_stop(supervisor, start, tmp_path):
    start("server", "trap 'echo server >> order; exit' TERM")
    start("worker", "trap 'sleep 0.5; echo worker >> order; exit' TERM")
    supervisor.drain([["worker"], ["server"]])
    assert (tmp_path / "order").read_text().split() == ["worker", "server"]


def test_a_child_that_will_not_stop_is_killed(supervisor, start):
    stubborn = start("worker", "trap '' TERM", stop_wait_s=0.2)
    supervisor.drain([["worker"]])
    assert stubborn.process() is None


def test_ctrl_c_during_a_drain_stops_everything_at_once(supervisor, start, tmp_path):
    children = [start("worker", "trap 'touch asked' TERM", stop_wait_s=600), start("server")]

    def press_ctrl_c():
        eventually((tmp_path / "asked").exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press_ctrl_c).start()
    with stop_signals_interrupt(), pytest.raises(KeyboardInterrupt):
        supervisor.drain([["worker"], ["server"]])
    assert [each.process() for each in children] == [None, None]


def test_a_repeated_sigterm_is_not_a_second_ctrl_c():
    with stop_signals_interrupt():
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_a_log_does_not_grow_without_bound(start, tmp_path, monkeypatch):
    monkeypatch.setattr(child, "MAX_LOG_BYTES", 1000)
    start("worker", "printf '%2000s' last")
    eventually(lambda: (tmp_path / "worker.log").stat().st_size == 0)
    assert (tmp_path / "worker.log.1").read_text().endswith("last")


@pytest.mark.parametrize("is_stranger", [False, True])
def test_an_orphan_is_ended_but_not_a_stranger_with_its_id(tmp_path, is_stranger):
    with subprocess.Popen(["sleep", "600"]) as process:
        identity = Identity.of(process.pid)
        if is_stranger:
            identity.started = Identity.of(os.getpid()).started
        record = f'{{"identity": {identity.model_dump_json()}, "stop_signal": 15}}'
        (tmp_path / "worker.pid").write_text(record)
        supervisor = Supervisor(logs=tmp_path, records=tmp_path)
        supervisor.begin()
        supervisor.drain([])
        alive = process.poll() is None
        process.kill()
    assert alive == is_stranger
