"""What the benchmarks share: a real stack, recordings fed to it as live chunks, and its cost."""

import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from lastword.audio.terms import RATE
from lastword.cli.stack import ALL_ROLES, Stack
from lastword.schemas.settings import Settings
from tests.api import Api
from tests.recorder import record

CHUNK_S = 5


@contextmanager
def running(roles=ALL_ROLES, **settings):
    """A stack in a new data folder, with `api` set. Other LASTWORD_* settings apply."""
    with tempfile.TemporaryDirectory() as folder:
        chosen = Settings(data_dir=Path(folder), port=0, **settings)
        with Stack(chosen, roles) as stack, Api(stack.address) as stack.api:
            stack.wait_until_listening()
            yield stack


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

    def end(self):
        """As the page does when End is pressed: what is left, then the last chunk's number."""
        self.send()
        self.meeting.end(self.chunks)


def excerpt(samples, start_s, length_s):
    """A recording that is too short starts again."""
    first = round(start_s * RATE)
    return np.resize(np.roll(samples, -first), round(length_s * RATE))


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
