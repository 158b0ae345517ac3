"""What the benchmarks share: a real stack, recordings fed to it as live chunks, and its cost."""

import functools
import os
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import numpy as np
import psutil

from benchmarks.recordings import read_samples
from lastword.audio.terms import RATE
from lastword.cli.stack import ALL_ROLES, Stack
from lastword.processors.speakers.models import fetch_models
from lastword.schemas.settings import Settings
from lastword.storage.objects import open_store
from tests.api import Api
from tests.captions.watching import watching
from tests.recorder import record
from tests.waiting import eventually

CHUNK_S = 5
WINDOW_S = 60
PATIENCE_S = 3600


@contextmanager
def running(roles=ALL_ROLES, **settings):
    """A stack in a new data folder, with `api` set. Other LASTWORD_* settings apply."""
    with tempfile.TemporaryDirectory() as folder:
        chosen = Settings(data_dir=Path(folder), port=0, **settings)
        with Stack(chosen, roles) as stack, Api(stack.address) as stack.api:
            if "speakers" in roles:
                fetch_models(stack.settings)  # Without them, meetings would go on with no speakers.
            stack.wait_until_listening()
            yield stack


def stack_pids():
    """The running stack's processes: it starts each in a session of its own."""
    return [child.pid for child in psutil.Process().children() if os.getsid(child.pid) == child.pid]


@contextmanager
def following(meeting):
    """`with following(meeting) as until`: `until(condition)` waits for it as a page would."""
    with watching(meeting, captions=False) as watcher:

        def until(condition):
            while not condition(meeting.get()):
                watcher.until(lambda kind: kind == "changed", PATIENCE_S)

        yield until


class Recorder:
    """A new meeting with an open run, whose chunks are sent when asked for."""

    def __init__(self, api, chunks, chunk_s=CHUNK_S, **preferences):
        self.meeting = api.create(**preferences)
        self.chunks, self.chunk_s, self.sent = chunks, chunk_s, 0
        self._run = self.meeting.open_run()

    @classmethod
    def of(cls, api, samples, chunk_s=CHUNK_S, **preferences):
        return cls(api, record(samples, chunk_s=chunk_s), chunk_s, **preferences)

    def send(self, until=None):
        """Every chunk before number `until`, as fast as they are acknowledged."""
        for chunk in self.chunks[self.sent : until]:
            self.meeting.put(self._run, self.sent, chunk).raise_for_status()
            self.sent += 1

    def play(self, started_s):
        """Each chunk as its last sample is spoken, if the first was at this monotonic time."""
        while self.sent < len(self.chunks):
            sleep_until(started_s + (self.sent + 1) * self.chunk_s)
            self.send(self.sent + 1)

    def catch_up(self, stack, until):
        """Sends those chunks, then waits for the work that would be over in real time."""
        self.send(until)
        windows = (until - 1) * self.chunk_s // WINDOW_S
        with following(self.meeting) as wait:
            wait(lambda meeting: meeting["progress"]["settled"] >= windows)
        if stack.settings.diarizer == "live":
            store, voices = open_store(stack.settings), f"{self.meeting.id}/voices/"
            eventually(lambda: len(list(store.keys(voices))) >= windows, PATIENCE_S)

    def end(self):
        """As the page does when End is pressed: what is left, then the last chunk's number."""
        self.send()
        self.meeting.end(self.chunks)


@functools.cache
def longest_recording(folder):
    """Its path, and its samples."""

    def length(path):
        with suppress(av.FFmpegError), av.open(str(path)) as container:
            if container.streams.audio:
                return container.duration or 0, path.stat().st_size
        return ()

    path = max((path for path in folder.iterdir() if path.is_file()), key=length, default=None)
    if not (path and length(path)):
        raise SystemExit(f"{folder} holds no recording.")
    return path, read_samples(path)


def excerpt(samples, start_s, length_s):
    """A recording that is too short starts again."""
    first = round(start_s * RATE)
    return samples.take(np.arange(first, first + round(length_s * RATE)), mode="wrap")


def sleep_until(monotonic_s):
    time.sleep(max(0, monotonic_s - time.monotonic()))


def family(pid):
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def cpu_s(*pids):
    """The CPU time so far of these processes and their children."""
    return _total(pids, lambda process: sum(process.cpu_times()[:4]))


def memory_gb(*pids):
    """The proportional set size of these processes and their children. It needs Linux."""
    return _total(pids, lambda process: process.memory_full_info().pss / 1e9)


def _total(pids, measure):
    total = 0.0
    for process in (process for pid in pids for process in family(pid)):
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


class PeakMemory:
    """`with PeakMemory(pid) as peak`: afterwards `peak.gb` is the most that was seen."""

    EVERY_S = 2  # A look at a whole stack takes tens of milliseconds.

    def __init__(self, *pids):
        self.gb, self._pids = 0.0, pids
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self):
        self._watcher.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._watcher.join()

    def _watch(self):
        while not self._done.is_set():
            self._done.wait(self.EVERY_S)
            self.gb = max(self.gb, memory_gb(*self._pids))
