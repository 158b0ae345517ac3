"""What the recording tests share: a network to cut, and a look into the browser's storage."""

import socket
import threading
from contextlib import suppress

from tests.api import Meeting

STORED = """async () => {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const db = await done(indexedDB.open("lastword-recording"));
  const counts = {};
  for (const name of db.objectStoreNames) {
    counts[name] = await done(db.transaction(name).objectStore(name).count());
  }
  db.close();
  return counts;
}"""  # noqa: E501
NOTHING = {"runs": 0, "chunks": 0, "ends": 0}


class Network:
    """A TCP relay to the gateway. Cutting it cuts open WebSockets too."""

    def __init__(self, stack):
        self._gateway = ("127.0.0.1", stack.settings.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._ends = []
        self._up = True
        self._lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        with self._lock:
            self._up = False
            while self._ends:
                _hang_up(self._ends.pop())

    def mend(self):
        self._up = True

    def close(self):
        self.cut()
        _hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                with self._lock:
                    self._relay(near) if self._up else _hang_up(near)

    def _relay(self, near):
        far = socket.create_connection(self._gateway)
        self._ends += [near, far]
        for ends in ((near, far), (far, near)):
            threading.Thread(target=_copy, args=ends, daemon=True).start()


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


def _hang_up(end):
    with suppress(OSError), end:
        end.shutdown(socket.SHUT_RDWR)


def stored(page):
    """How many records each of IndexedDB's stores holds."""
    return page.evaluate(STORED)


def meeting_of(stack, page):
    page.wait_for_url("**/meetings/*")
    return Meeting(stack.api, page.url.rpartition("/")[2])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)
