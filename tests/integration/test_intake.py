"""Chunks are indexed many at a time, and each is still either counted by the seal or refused."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from lastword.gateway.ingest import Ingest
from lastword.storage import chunks, meetings, runs
from lastword.storage.chunks import Chunk
from lastword.storage.errors import Conflict, TooLate, Unavailable
from lastword.storage.services import connect
from tests.integration.saboteur import hum
from tests.recorder import WEBM
from tests.waiting import eventually

CHUNKS = hum(6)


@pytest.fixture(scope="module")
def services(install):
    with install(roles=()) as stack, connect(stack.settings, connections=8) as services:
        yield services


@pytest.fixture(scope="module")
def ingest(services):
    return Ingest(services)


def recording(services):
    meeting_id = meetings.new_id()
    preferences = meetings.Preferences("", None, False, None, None, None)
    with services.database.transaction() as db:
        meetings.create(db, meeting_id, "local", preferences, 60_000)
        runs.open_next(db, meeting_id, WEBM)
    return meeting_id


def extent(services, meeting_id):
    with services.database.statements() as db:
        run = runs.get(db, meeting_id, 0)
        return len(chunks.numbers(db, meeting_id)), run.highest_seq, run.duration_ms


def second(meeting_id, seq, checksum="a"):
    return Chunk(meeting_id, 0, seq, checksum, True, seq * 1000, (seq + 1) * 1000)


def test_a_batch_takes_only_what_needs_no_second_look(services):
    free, sealed, locked = (recording(services) for _ in range(3))
    with services.database.transaction() as db:
        meetings.seal(db, sealed)
        chunks.save(db, second(free, 0))
    good = [second(free, 2), second(free, 1)]
    taken = [second(free, 0, "b"), second(free, 2, "b")]
    others = [second(it, 0) for it in (sealed, locked, "erased")]
    with services.database.transaction() as holder, services.database.statements() as db:
        meetings.lock(holder, locked)
        assert chunks.add(db, good + taken + others) == set(good)
    assert extent(services, free) == (3, 2, 3000)
    assert extent(services, sealed) == extent(services, locked) == (0, -1, 0)


def test_the_seal_cannot_pass_a_batch_that_is_being_committed(services):
    meeting_id = recording(services)
    with services.database.transaction() as batch, services.database.transaction() as db:
        assert chunks.add(batch, [second(meeting_id, 0)])
        db.execute("SET LOCAL lock_timeout = 10")
        with pytest.raises(psycopg.errors.LockNotAvailable), db.transaction():
            meetings.seal(db, meeting_id)


@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_locked_meetings_chunk_waits_for_the_outcome_alone(services, ingest, is_sealed):
    locked, free = recording(services), recording(services)
    with ThreadPoolExecutor() as threads:
        with services.database.transaction() as db:
            (meetings.seal if is_sealed else meetings.lock)(db, locked)
            waiting = threads.submit(ingest.put, locked, 0, 0, CHUNKS[0])
            eventually(lambda: db.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
            ingest.put(free, 0, 0, CHUNKS[0])
        assert isinstance(waiting.exception(), TooLate if is_sealed else type(None))
    assert extent(services, locked)[0] == (not is_sealed)


def test_many_recorders_repeats_and_rivals_leave_one_chunk_under_each_number(services, ingest):
    ids = [recording(services) for _ in range(4)]
    with ThreadPoolExecutor(16) as threads:
        for meeting_id in ids:
            ingest.put(meeting_id, 0, 0, CHUNKS[0])
        puts = [
            threads.submit(ingest.put, meeting_id, 0, seq, data)
            for seq in (1, 2, 3)
            for meeting_id in ids
            for data in (CHUNKS[seq], CHUNKS[seq], CHUNKS[seq] + b"\0", CHUNKS[seq] + b"\0")
        ]
    errors = [put.exception() for put in puts if put.exception()]
    assert [type(error) for error in errors] == [Conflict] * (len(puts) // 2)
    for meeting_id in ids:
        with services.database.statements() as db:
            indexed = [chunk.key for chunk in chunks.first(db, meeting_id, 0, 99)]
        assert services.store.keys(f"{meeting_id}/") == indexed
        assert len(indexed) == 4


def test_a_batch_that_fails_acknowledges_nothing_and_the_next_goes_on(
    services, ingest, monkeypatch
):
    def fail(*_):
        raise psycopg.OperationalError

    meeting_id = recording(services)
    with monkeypatch.context() as outage:
        outage.setattr(chunks, "add", fail)
        with pytest.raises(Unavailable):
            ingest.put(meeting_id, 0, 0, CHUNKS[0])
    ingest.put(meeting_id, 0, 0, CHUNKS[0])
    assert extent(services, meeting_id)[0] == 1
