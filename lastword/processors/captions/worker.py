"""The captions role: turns among the watched meetings, on CPU that nothing else wants."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lastword.processors.captions.model import caption_settings, explained
from lastword.schemas.settings import Settings
from lastword.storage import live
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound, Unavailable
from lastword.storage.live import Turn, TurnResult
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
    os.environ.setdefault("CT2_CPU_ALLOCATOR_CACHE_MB", "30")  # Its inputs are short.
    os.setpriority(os.PRIO_PROCESS, 0, LOWEST_PRIORITY)
    # Linux can share the CPU between sessions first, and `lastword up` gives each role its own.
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(LOWEST_PRIORITY))


class CaptionWorker:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._captioner: Callable[[Turn], TurnResult] | None = None
        self._load_at_s = self._watched_at_s = 0.0
        self._reported: set[str] = set()

    def run(self, stop: threading.Event) -> None:
        """Until `stop`, or until the model is loaded and has long had no watcher."""
        while not stop.is_set():
            with suppress(Unavailable), live.session(self._services.settings) as db:
                while not stop.wait(self._step(db)):
                    if self._captioner and time.monotonic() > self._watched_at_s + UNLOAD_AFTER_S:
                        return
            stop.wait(IDLE_POLL_S)

    def _step(self, db: Connection) -> float:
        """Returns how long to rest."""
        if not live.is_anyone_watching(db) or (captioner := self._loaded()) is None:
            return IDLE_POLL_S
        self._watched_at_s = time.monotonic()
        if (turn := live.take_turn(db)) is None:
            return WATCHED_POLL_S
        result = TurnResult(turn.end_ms, [], turn.end_ms, turn.spoken)  # Should it fail: skip it.
        try:
            result = captioner(turn)
        except (NotFound, Unavailable):
            pass
        except Exception as error:  # Its message could hold words.
            self._report_once(f"Some audio got no captions ({type(error).__name__}).")
        live.finish_turn(db, turn, result)
        return 0

    def _loaded(self) -> Callable[[Turn], TurnResult] | None:
        if self._captioner is None and time.monotonic() >= self._load_at_s:
            # Most of this process's memory, which an installation that nobody watches is spared.
            from lastword.processors.captions.captioner import Captioner
            from lastword.processors.captions.quick import QuickNetwork
            from lastword.processors.speech.models import ModelError

            try:
                network = QuickNetwork(caption_settings(self._services.settings))
                self._captioner = Captioner(self._services, network)
            except ModelError as error:
                self._load_at_s = time.monotonic() + LOAD_RETRY_S
                self._report_once(f"There are no captions. {explained(error)}")
        return self._captioner

    def _report_once(self, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            log.warning("%s", problem)
