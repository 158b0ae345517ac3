"""WhisperLive from PyPI, serving Lastword's converted model on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.harness import sleep_until
from benchmarks.scoring import Passage
from lastword.audio.terms import RATE
from tests.waiting import eventually

# Only these go into its own folder. The rest that it imports, CTranslate2 too, is Lastword's copy,
# so both sides run the same engine, and gigabytes of other back ends are not fetched.
PACKAGES = ("whisper-live==0.10.0", "faster-whisper==1.2.0", "python-multipart==0.0.20")
FRAME = 4096  # Samples, as its own client sends them.
SERVE = """
import sys
from whisper_live.server import TranscriptionServer

TranscriptionServer().run(
    "127.0.0.1", int(sys.argv[1]), "faster_whisper", sys.argv[2], single_model=True
)
"""


@contextmanager
def serving(cache_dir, model, threads):
    """Yields the server's process id and address, once its model is loaded."""
    folder = cache_dir / "peers" / "whisper-live"
    install = ["pip", "install", "--quiet", "--no-deps", "--target", folder, *PACKAGES]
    subprocess.run([sys.executable, "-m", "uv", *install], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {
        "PYTHONPATH": str(folder),
        "OMP_NUM_THREADS": str(threads),
        "CUDA_VISIBLE_DEVICES": "",  # Lastword's captions never use a GPU.
        "HF_HUB_OFFLINE": "1",
    }
    command, url = [sys.executable, "-c", SERVE, str(port), model], f"ws://127.0.0.1:{port}"
    log_path = folder / "server.log"

    def is_ready():
        if server.poll() is not None:
            raise SystemExit(f"WhisperLive stopped. See {log_path}")
        with suppress(ConnectionRefusedError), _client(url):
            return True

    with (
        log_path.open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            eventually(is_ready, 600)
            yield server.pid, url
        finally:
            server.kill()


def play(url, samples):
    """Each list of captions, with the position that the speaker had reached when it arrived."""
    shown = []

    def speak(client):
        for first in range(0, len(samples), FRAME):
            sleep_until(started_s + (first + FRAME) / RATE)
            client.send(samples[first : first + FRAME].astype(np.float32).tobytes())
        client.send(b"END_OF_AUDIO")

    with _client(url) as client, ThreadPoolExecutor() as threads, suppress(ConnectionClosed):
        started_s = time.monotonic()
        threads.submit(speak, client)
        for message in client:
            if segments := json.loads(message).get("segments"):
                captions = [
                    Passage(float(each["start"]) * 1000, float(each["end"]) * 1000, each["text"])
                    for each in segments
                ]
                shown.append(((time.monotonic() - started_s) * 1000, captions))
    return shown


@contextmanager
def _client(url):
    options = {"uid": "bench", "language": None, "task": "transcribe", "model": "", "use_vad": True}
    with connect(url, proxy=None, open_timeout=60) as client:
        client.send(json.dumps(options))
        if (answer := json.loads(client.recv(600))).get("message") != "SERVER_READY":
            raise SystemExit(f"WhisperLive answered {answer}")
        yield client
