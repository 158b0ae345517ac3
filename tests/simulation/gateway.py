"""The gateway: it stores chunks, and tells Kafka what PostgreSQL has accepted."""

from lastword.schemas.events import ChunkStored
from tests.simulation.faults import Fault, Part


class Gateway:
    def __init__(self, world):
        self._world, self._storage, self._faults = world, world.storage, world.faults
        self._outbox = []

    def announce(self, kind, **fields):
        self._outbox.append((kind, fields))
        self._world.clock.start(self._relay())

    def _relay(self):
        yield from self._faults.outwait(Part.KAFKA, Part.DATABASE)
        self.flush()

    def flush(self):
        while self._outbox:
            kind, fields = self._outbox.pop(0)
            self._world.stream.publish_in_order(self._world.event(kind, **fields))

    def put(self, chunk):
        """True if the chunk is acknowledged, False if it is refused, None if there is no answer."""
        storage, run = self._storage, self._storage.runs[chunk.run]
        yield from self._faults.outwait(Part.DATABASE, Part.STORE)
        if chunk.seq not in run.chunks and not storage.sealed:
            yield self._faults.span_ms(1, 2_000)
            storage.objects.add(chunk)
            if storage.released:
                storage.objects.remove(chunk)
            elif self._faults.strikes(Fault.GATEWAY_DIES, chunk):
                return None
            elif not storage.sealed:
                run.chunks[chunk.seq] = chunk
                self._world.truth.note_audio()
        if storage.erased or chunk.seq not in run.chunks:
            return False

        news = [chunk]
        if chunk.seq == 0 and not run.placed:
            run.placed, news = True, list(run.chunks.values())
        yield from self._faults.outwait(Part.KAFKA)
        if self._faults.strikes(Fault.GATEWAY_DIES, chunk):
            return None
        self.flush()
        for each in news:
            self.tell_of(each)
        return True

    def tell_of(self, chunk):
        placed = self._storage.runs[chunk.run].placed
        start_ms, end_ms = (chunk.start_ms, chunk.end_ms) if placed else (None, None)
        where = {"run": chunk.run, "seq": chunk.seq, "start_ms": start_ms, "end_ms": end_ms}
        self._world.stream.publish(self._world.event(ChunkStored, **where))
