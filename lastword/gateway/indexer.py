"""Indexes many meetings' chunks in one statement and one commit, when there are many.

Their events then leave together too, so the broker syncs its disk once for several of them.
"""

import threading
import time
from concurrent.futures import Future
from queue import SimpleQueue

from lastword.storage import chunks
from lastword.storage.chunks import Chunk
from lastword.storage.database import Database

# The pause after a batch. A lone recorder gets none; from about 70 chunks a second it is full.
GATHER_S_PER_OTHER_MEETING = 0.015
MAX_GATHER_S = 0.06
BACKLOG = 24  # Each chunk holds one of the gateway's 40 threads, so this many cannot wait for more.


class Indexer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: SimpleQueue[tuple[Chunk, Future[bool]]] = SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    def add(self, chunk: Chunk) -> bool:
        """Whether `chunks.add` took it."""
        added: Future[bool] = Future()
        self._waiting.put((chunk, added))
        return added.result()

    def _run(self) -> None:
        while True:
            batch = [self._waiting.get()]
            batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
            self._index(batch)
            others = len({chunk.meeting_id for chunk, _ in batch}) - 1
            if len(batch) < BACKLOG:
                time.sleep(min(MAX_GATHER_S, others * GATHER_S_PER_OTHER_MEETING))

    def _index(self, batch: list[tuple[Chunk, Future[bool]]]) -> None:
        try:
            with self._database.statements() as db:
                added = chunks.add(db, [chunk for chunk, _ in batch])
        except Exception as error:
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for chunk, answer in batch:
                answer.set_result(chunk in added)
