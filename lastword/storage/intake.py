"""How a chunk gets in. It is transcribed or refused, never acknowledged and deleted unheard."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pydantic import TypeAdapter

from lastword.storage import chunks, meetings, outbox
from lastword.storage.chunks import Chunk
from lastword.storage.errors import Conflict, NotFound, TooLate
from lastword.storage.objects import Missing
from lastword.storage.rows import fetch
from lastword.storage.runs import RunRow
from lastword.storage.services import Services

# Finds a chunk's start and end in its run, from its packets' timestamps.
Place = Callable[[bytes], tuple[int, int] | None]

# Tries `chunks.add`, along with other meetings' chunks.
Add = Callable[[Chunk], bool]

# A header is in the first few chunks, or lost.
OPENING_CHUNKS = 16


class TooLong(Exception):
    """A chunk's timestamps lie past the meeting's limit, or where no recorder could have got."""


@dataclass(frozen=True)
class ReceivingRun(RunRow):
    sealed: bool
    others_ms: int  # The audio in the meeting's other runs.
    behind: bool  # Some of the meeting's events are still in the outbox.


_RECEIVING = TypeAdapter(list[ReceivingRun])


@dataclass(frozen=True)
class Intake:
    services: Services
    run: ReceivingRun

    @classmethod
    def of(cls, services: Services, meeting_id: str, index: int) -> "Intake":
        query = """
            SELECT r.*, m.sealed, EXISTS (SELECT FROM outbox WHERE meeting_id = m.id) AS behind,
                   (SELECT sum(duration_ms) FROM runs WHERE meeting_id = m.id)::bigint
                       - r.duration_ms AS others_ms
            FROM meetings m JOIN runs r ON r.meeting_id = m.id WHERE m.id = %s AND r.run = %s"""
        with services.database.statements() as db:
            for run in fetch(db, _RECEIVING, query, [meeting_id, index]):
                return cls(services, run)
        raise NotFound(f"The meeting has no run {index}.")

    @property
    def room_ms(self) -> int:
        """How long this run may get before the meeting is at its limit."""
        return round(self.services.settings.max_meeting_s * 1000) - self.run.others_ms

    def accept(self, seq: int, data: bytes, place: Place | None, add: Add | None = None) -> None:
        """Return once the chunk is durable and its event is in Kafka."""
        chunk = Chunk.of(self.run.meeting_id, self.run.run, seq, data)
        stored = None
        if seq <= self.run.highest_seq:
            with self.services.database.statements() as db:
                stored = chunks.find(db, chunk.meeting_id, chunk.run, seq)
        if stored is None and not self.run.sealed:
            stored = self._store(self._placed(chunk, data, place) if place else chunk, data, add)

        if stored is None:
            raise TooLate("The meeting no longer takes audio, so this chunk was not transcribed.")
        if stored.checksum != chunk.checksum:
            raise Conflict(f"Chunk {seq} was already stored with other bytes.")
        if self.run.behind:  # A chunk must not overtake the opening of its run.
            outbox.flush(self.services, chunk.meeting_id)
        self.services.bus.publish(stored.event)

    def place_waiting(self, place: Place) -> list[Chunk]:
        """Place the chunks that came before the run's header."""
        with self.services.database.transaction() as db:
            waiting = {c.seq: c for c in chunks.unexamined(db, self.run.meeting_id, self.run.run)}
        for seq, data in read(self.services, list(waiting.values())):
            waiting[seq] = replace(waiting[seq], examined=True)
            with suppress(TooLong):
                waiting[seq] = self._placed(waiting[seq], data, place)
        with self.services.database.transaction() as db:
            meetings.lock(db, self.run.meeting_id)
            for chunk in waiting.values():
                chunks.save(db, chunk)
        return list(waiting.values())

    def _store(self, chunk: Chunk, data: bytes, add: Add | None) -> Chunk | None:
        """The chunk that now stands under this number, if any does.

        The seal is checked after the write, under the lock that sealing takes. So whatever is
        indexed here is counted by the seal, and whatever lands after the deletion is taken back.
        """
        store = self.services.store
        store.put(chunk.key, data)
        if add and add(chunk):
            return chunk
        try:
            with self.services.database.transaction() as db:
                meeting = meetings.lock(db, chunk.meeting_id)
                stored = chunks.find(db, chunk.meeting_id, chunk.run, chunk.seq)
                if stored is None and not meeting.sealed:
                    chunks.save(db, stored := chunk)
        except NotFound:
            store.delete(chunk.key)
            raise
        if meeting.released or (stored and stored.key != chunk.key):
            store.delete(chunk.key)
        return stored

    def _placed(self, chunk: Chunk, data: bytes, place: Place) -> Chunk:
        start_ms, end_ms = place(data) or (None, None)
        if end_ms is not None and end_ms > self.room_ms:
            hours = self.services.settings.max_meeting_s / 3600
            raise TooLong(f"The chunk's timestamps lie past a meeting's limit of {hours:g} h.")
        if end_ms is not None and end_ms > self._plausible_end_ms(chunk.seq, len(data)):
            raise TooLong("The chunk's timestamps jump further ahead than any recorder could.")
        return replace(chunk, examined=True, start_ms=start_ms, end_ms=end_ms)

    def _plausible_end_ms(self, seq: int, size: int) -> float:
        """A frozen tab jumps no further than the clock, but stored audio can be sent faster."""
        if self.run.upload_key:
            return self.room_ms
        elapsed_ms = (datetime.now(UTC) - self.run.started_at).total_seconds() * 1000
        unseen_chunks_ms = (10 + seq) * 60_000
        own_length_ms = 4 * size  # Opus's silence, the thinnest audio, is 0.3 bytes per ms.
        return self.run.duration_ms + elapsed_ms + unseen_chunks_ms + own_length_ms


def opening(services: Services, run: RunRow) -> Iterator[tuple[int, bytes]]:
    with services.database.transaction() as db:
        found = chunks.first(db, run.meeting_id, run.run, OPENING_CHUNKS)
    return read(services, found)


def read(services: Services, wanted: Iterable[Chunk]) -> Iterator[tuple[int, bytes]]:
    """Each chunk's number and bytes. One that the store has lost is left out, to become a gap."""
    for chunk in wanted:
        with suppress(Missing):
            yield chunk.seq, services.store.get(chunk.key)
