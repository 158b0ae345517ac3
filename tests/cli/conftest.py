"""A stand-in for the gateway, to give the command line answers that the real one rarely does."""

import json
import os
import threading
import wave
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from lastword.cli import client, stack
from lastword.processors.speech import models
from lastword.storage.objects import open_store

FINISHED = {
    "id": "m",
    "title": "Talk",
    "language": None,
    "confirm_speakers": False,
    "created_at": "2027-01-04T09:00:00Z",
    "state": "awaiting_review",
    "transcript_complete": True,
    "audio": "deleted",
    "audio_deleted_at": None,
    "progress": {"windows": 2, "settled": 2},
    "speakers_hint": None,
    "duration_ms": 0,
    "speakers": [],
    "changes": [],
    "runs": [],
    "gaps": [],
    "notices": [],
}
CALLS = {"POST": "create", "PUT": "upload", "GET": "poll", "DELETE": "erase"}


class Gateway(HTTPServer):
    """Each call takes its next answer from `script`, and succeeds once that has run out.

    An answer is a meeting's changed fields, a status with a body, or None to hang up; or a function
    that returns one of them.
    """

    token = "secret"
    transcript = "[00:00:00] 감사합니다.\n".encode()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = defaultdict(list)
        self.calls = []
        self.bodies = {}
        self.paths = {}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        gateway = self.server
        call = "export" if "/export" in self.path else CALLS[self.command]
        gateway.calls.append(call)
        gateway.paths[call] = self.path
        gateway.bodies[call] = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != f"Bearer {gateway.token}":
            answer = 401, {"detail": "Not signed in."}
        elif gateway.script[call]:
            answer = gateway.script[call].pop(0)
        else:
            answer = (200, gateway.transcript) if call == "export" else {}
        if (answer := answer() if callable(answer) else answer) is None:
            return
        status, body = (200, FINISHED | answer) if isinstance(answer, dict) else answer
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_PUT = do_GET = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("LASTWORD_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Gateway() as server:
        monkeypatch.setenv("LASTWORD_URL", server.url)
        monkeypatch.setenv("LASTWORD_TOKEN", server.token)
        monkeypatch.setenv("LASTWORD_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setattr(client, "PAUSE_S", 0.001)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "Talk.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(range(256)) * 5000)  # More than one piece of an upload.
    return path


@pytest.fixture
def local(gateway, monkeypatch):
    """No LASTWORD_URL, and a stack that only notes its steps and points at the stand-in."""
    steps, address = [], stack.Address(gateway.url, gateway.token)

    @contextmanager
    def noted_stack(settings, roles):
        store = open_store(settings)
        store.prepare()
        gateway.script["upload"].append(lambda: store.put("m/upload", b"audio") or {})
        steps.append("start")
        try:
            yield SimpleNamespace(
                address=address,
                wait_until_ready=lambda: steps.append("ready"),
                wait_until_listening=lambda: steps.append(f"only {' '.join(roles)}"),
            )
        finally:
            steps.append("stop")

    monkeypatch.delenv("LASTWORD_URL")
    monkeypatch.delenv("LASTWORD_TOKEN")
    monkeypatch.setattr(stack, "Stack", noted_stack)
    monkeypatch.setattr(models, "fetch_model", lambda _: steps.append("model"))
    return SimpleNamespace(steps=steps, address=address)
