"""A recorder's chunks are placed by their timestamps, which takes their run's header."""

import threading

from cachetools import LRUCache

from lastword.audio import Recording
from lastword.audio.opening import open_recording
from lastword.gateway.indexer import Indexer
from lastword.storage import intake
from lastword.storage.errors import Conflict
from lastword.storage.intake import Intake
from lastword.storage.runs import RunRow
from lastword.storage.services import Services

CACHED_HEADERS = 10_000


class Ingest:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._headers: LRUCache[tuple[str, int], Recording] = LRUCache(CACHED_HEADERS)
        self._lock = threading.Lock()
        self._indexer = Indexer(services.database)

    def put(self, meeting_id: str, index: int, seq: int, data: bytes) -> None:
        """Return once the chunk is durable and its event is in Kafka."""
        run = Intake.of(self._services, meeting_id, index)
        if run.run.upload_key:
            raise Conflict(f"Run {index} is an upload, and takes no chunks.")
        with self._lock:
            cached = self._headers.get((meeting_id, index))
        if cached:
            run.accept(seq, data, cached.place, self._indexer.add)
            return

        recording = self._stored_header(run.run)
        if recording is None and seq == 0:
            recording = Recording.open(run.run.mime_type, data)
        run.accept(seq, data, recording.place if recording else None, self._indexer.add)
        # Looking again after storing means that of a chunk and its header, racing each other,
        # at least one sees both.
        if recording := self._stored_header(run.run):
            placed = run.place_waiting(recording.place)
            self._services.bus.publish(*(chunk.event for chunk in placed))
            with self._lock:
                self._headers[meeting_id, index] = recording

    def _stored_header(self, run: RunRow) -> Recording | None:
        return open_recording(run.mime_type, intake.opening(self._services, run), final=False)
