"""`lastword up`, as a user runs it."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import psutil

from lastword.cli.stack import running_stack
from lastword.cli.stack.identity import Identity
from lastword.schemas.settings import Settings
from tests.waiting import eventually

LASTWORD = [sys.executable, "-m", "lastword"]


@contextmanager
def up():
    """Yields the process, and a client that holds the token from its link."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*LASTWORD, "up", "--port=0"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # Even under nohup.
        **pipes,
    ) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, process.stderr.read()
            url, token = link.split("/?token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False) as client:
                yield process, client
        finally:
            process.terminate()


def is_ready(client):
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success


def test_up_serves_on_loopback_revives_its_children_and_leaves_nothing_running(environment):
    environment(whisper_model="openai/whisper-tiny")
    with up() as (process, client):
        assert is_ready(client)
        meeting = client.post("/api/meetings", json={"title": "Kept"}).raise_for_status().json()
        assert subprocess.run([*LASTWORD, "doctor"]).returncode == 0

        parent = psutil.Process(process.pid)
        sockets = [each for child in parent.children() for each in child.net_connections()]
        hosts = [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]
        assert hosts == ["127.0.0.1"] * 4  # Gateway, PostgreSQL, broker and controller.

        for argument in ("kafka.Kafka", "gateway"):
            [victim] = [child for child in parent.children() if argument in child.cmdline()]
            victim.kill()
            victim.wait()
            eventually(lambda: is_ready(client))
        assert client.get(f"/api/meetings/{meeting['id']}").json()["title"] == "Kept"

        everyone = [Identity.of(child.pid) for child in parent.children()]
        os.killpg(process.pid, signal.SIGINT)  # As a terminal sends it.
        assert process.wait() == 0
    assert not any(each.process() for each in everyone)
    assert running_stack(Settings()) is None


def test_without_a_model_up_says_why_and_still_records(environment, tmp_path):
    environment(whisper_model=tmp_path / "missing")
    with up() as (process, client):
        assert not is_ready(client)
        meeting = client.post("/api/meetings", json={"title": "Early"}).json()
        run = {"mime_type": "audio/webm;codecs=opus"}
        assert client.post(f"/api/meetings/{meeting['id']}/runs", json=run).json() == {"run": 0}
        process.send_signal(signal.SIGHUP)
        assert "set LASTWORD_WHISPER_MODEL" in process.stderr.read()
        assert process.wait() == 0
