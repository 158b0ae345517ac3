"""A page's watch socket, as tests and benchmarks use it."""

import json
import time
from contextlib import contextmanager

from websockets.sync.client import connect


class Watcher:
    def __init__(self, socket):
        self.socket = socket
        self.captions = []

    def ask(self, captions):
        self.socket.send(json.dumps({"captions": captions}))

    def receive(self, timeout_s=60):
        message = json.loads(self.socket.recv(timeout_s))
        self.captions = message.get("captions", self.captions)
        return message["type"]

    def until(self, condition, timeout_s=120):
        """Reads messages until `condition(type)` holds."""
        deadline_s = time.monotonic() + timeout_s
        while not condition(self.receive(deadline_s - time.monotonic())):
            pass

    def changed(self):
        self.until(lambda kind: kind == "changed")

    def sees(self, word):
        """The caption that has this word, once there is one."""

        def found(_=None):
            return next((each for each in self.captions if word in each["text"].lower()), None)

        if not found():
            self.until(found)
        return found()


@contextmanager
def watching(meeting, *, captions=True, url=None):
    ticket = meeting.do("POST", "/tickets")["ticket"]
    address = f"{str(url or meeting.api.base_url).replace('http', 'ws')}{meeting.path}/watch"
    with connect(address, subprotocols=["lastword", f"ticket.{ticket}"], proxy=None) as socket:
        watcher = Watcher(socket)
        watcher.changed()
        if captions:
            watcher.ask(True)
            watcher.until(lambda kind: kind == "captions")
        yield watcher
