"""Ends a process whose consumer has stalled, since only a new process is sure to mend that."""

import logging
import os
import threading
import time
from collections import defaultdict
from contextlib import closing
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lastword import pulse
from lastword.cli.errors import Problem
from lastword.pulse import Pulse
from lastword.schemas.settings import Settings
from lastword.schemas.topics import QUEUES
from lastword.storage import lag
from lastword.storage.errors import Unavailable
from lastword.storage.kafka import Bus

log = logging.getLogger(__name__)

LOOKS = 4  # In each `stall_s`.


class Watchdog:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._beats: dict[Pulse, int] = {}
        self._standstills: dict[Pulse, lag.Standstill] = defaultdict(lag.Standstill)
        self._thread = threading.Thread(target=self._watch, name="watchdog", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def answer_probes(self, port: int) -> None:
        """For what no process can notice in itself, such as being frozen."""
        thread = self._thread

        class Probe(BaseHTTPRequestHandler):
            timeout = 5

            def do_GET(self) -> None:
                status = HTTPStatus.OK if thread.is_alive() else HTTPStatus.SERVICE_UNAVAILABLE
                self.send_response_only(status if self.path == "/healthz" else HTTPStatus.NOT_FOUND)
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                pass

        try:
            server = ThreadingHTTPServer((self._settings.host, port), Probe)
        except OSError as error:
            raise Problem(f"Cannot listen on --health-port {port}: {error.strerror}.") from None
        threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()

    def is_stalled(self, consumer: Pulse) -> bool:
        """Take one more look. An outage of Kafka's starts the count again, as a beat does."""
        standstill = self._standstills[consumer]
        before, self._beats[consumer] = self._beats.get(consumer), consumer.beats
        if before == consumer.beats:
            try:
                now = lag.positions(self._settings, consumer.group, QUEUES[consumer.group])
                # A spare has no partitions either, but then somebody else has them.
                if not consumer.partitions and any(at.lag for at in now.values()):
                    with closing(Bus(self._settings)) as bus:
                        unread = now.keys() if bus.unattended([consumer.group]) else ()
                    return standstill.look(now, unread) >= LOOKS
                return standstill.look(now, consumer.partitions) >= LOOKS
            except Unavailable:
                pass
        standstill.forget()
        return False

    def _watch(self) -> None:
        while True:
            time.sleep(self._settings.stall_s / LOOKS)
            for consumer in filter(self.is_stalled, list(pulse.WATCHED)):
                log.error("exiting, since %s has work waiting and takes none", consumer.group)
                os._exit(1)
