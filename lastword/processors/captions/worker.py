"""The captions role: turns among the watched meetings, on CPU that nothing else wants."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from lastword.processors.captions.model import caption_settings, explained
from lastword.schemas.settings import Settings
from lastword.storage import live
from lastword.storage.database import Connection
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services, connect

log = logging.getLogger(__name__)

LOWEST_PRIORITY = 19
# Asking costs less than being told: a notification for each chunk would slow every chunk down.
WATCHED_POLL_S = 0.1
IDLE_POLL_S = 1
LOAD_RETRY_S = 60
UNLOAD_AFTER_S = 600


def run(settings: Settings) -> None:
    """SIGTERM ends it on the spot: it holds nothing, and may get no CPU to tidy up with."""
    if not settings.captions:
        log.info("Captions are off.")
        signal.pause()
    _step_aside()
    with connect(settings, connections=1) as services:
        CaptionWorker(services).run(threading.Event())
    # The libraries give back little of their memory any other way.
    os.execv(sys.executable, sys.orig_argv)


def _step_aside() -> None:
    """Before any thread starts or NumPy loads, since these settings are only inherited."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.setpriority(os.PRIO_PROCESS, 0, LOWEST_PRIORITY)
    # Linux can share the CPU between sessions first, and `lastword up` gives each role its own.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(LOWEST_PRIORITY))


class Source(Protocol):
    def step(self, db: Connection) -> bool:
        """Takes up one watched meeting that has audio with no captions. False if there is none."""


class CaptionWorker:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._source: Source | None = None
        self._load_at_s = self._watched_at_s = 0.0
        self._reported: set[str] = set()

    def run(self, stop: threading.Event) -> None:
        """Until `stop`, or until the source is loaded and has long had no watcher."""
        while not stop.is_set():
            with suppress(Unavailable), live.session(self._services.settings) as db:
                while not stop.wait(self._step(db, stop)):
                    if self._source and time.monotonic() > self._watched_at_s + UNLOAD_AFTER_S:
                        return
            stop.wait(IDLE_POLL_S)

    def _step(self, db: Connection, stop: threading.Event) -> float:
        """Returns how long to rest."""
        if not live.is_anyone_watching(db):
            return IDLE_POLL_S
        self._source = self._source or self._load(stop)
        if self._source is None:
            return IDLE_POLL_S
        self._watched_at_s = time.monotonic()
        return 0 if self._source.step(db) else WATCHED_POLL_S

    def _load(self, stop: threading.Event) -> Source | None:
        """Most of this process's memory, which an installation that nobody watches is spared."""
        settings = self._services.settings
        if settings.soniox_key:
            from lastword.processors.captions.streaming import Streams

            return Streams(self._services, stop, self._report_once)
        if time.monotonic() >= self._load_at_s:
            from lastword.processors.captions.captioner import Captioner
            from lastword.processors.speech.models import ModelError
            from lastword.processors.speech.network import Network

            try:
                network = Network(caption_settings(settings))
                return Captioner(self._services, network, self._report_once)
            except ModelError as error:
                self._load_at_s = time.monotonic() + LOAD_RETRY_S
                self._report_once(f"There are no captions. {explained(error)}")
        return None

    def _report_once(self, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            log.warning("%s", problem)
