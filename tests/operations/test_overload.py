"""A burst against a real gateway, while PostgreSQL keeps it from getting through any of it."""

import asyncio
import errno
import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
import uvicorn
from fastapi import FastAPI
from fastapi.testclient import TestClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect as connect_socket

from lastword.gateway import admission
from lastword.gateway.server import create_app
from lastword.schemas.settings import Settings
from lastword.storage import database, kafka
from lastword.storage.services import connect
from tests.api import Meeting
from tests.integration.saboteur import hum
from tests.operations.scraping import scrape
from tests.waiting import eventually

MIB = 1024**2
PLACES = 3


@pytest.fixture(scope="module")
def stack(install):
    with install(["gateway"], max_uploads=PLACES, max_sockets=PLACES) as stack:
        stack.wait_until_listening()
        yield stack


def peak_mib(stack):
    status = Path(f"/proc/{stack.pid('gateway')}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def put(stack, path, body, declared=None):
    """The answer's status and Retry-After. All requests share one body, to spare this process."""
    reader, writer = await asyncio.open_connection("127.0.0.1", stack.settings.port)
    head = (
        f"PUT {path} HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer {stack.address.token}\r\n"
        f"Content-Length: {declared or len(body)}\r\n\r\n"
    )
    try:
        writer.write(head.encode())
        for start in range(0, len(body), 65536):
            writer.write(body[start : start + 65536])
            await writer.drain()
        answer = await reader.readuntil(b"\r\n\r\n")
        return int(answer.split()[1]), b"retry-after: " in answer
    finally:
        writer.close()


@pytest.mark.skipif(not Path("/proc").exists(), reason="peak memory is read from /proc")
def test_a_burst_of_chunks_is_told_to_retry_and_memory_stays_bounded(stack):
    meeting, body, count = stack.api.create(), memoryview(bytes(2 * MIB)), 300
    meeting.open_run()
    room, before_mib = admission.ROOM_BYTES // len(body), peak_mib(stack)

    async def burst(db):
        db.execute("SELECT FROM meetings FOR UPDATE")
        paths = (f"{meeting.path}/runs/0/chunks/{seq + 100}" for seq in range(count))
        answers = []
        for answer in asyncio.as_completed([put(stack, path, body) for path in paths]):
            answers.append(await answer)
            if answers.count((503, True)) == count - room:
                assert stack.api.get("/healthz").status_code == 200
                db.rollback()
        return Counter(answers)

    with psycopg.connect(stack.settings.database_url.get_secret_value()) as db:
        answers = asyncio.run(burst(db))
    assert answers.keys() == {(204, False), (503, True)}
    assert peak_mib(stack) - before_mib < 250  # Of 600 that were sent.
    assert scrape(stack.api)["overload_refusals_total chunk"] >= count - 2 * room
    assert meeting.put(0, 0, hum(1)[0]).status_code == 204


def test_uploads_past_the_limit_are_told_to_retry_and_leave_room_for_chunks(stack):
    meeting = stack.api.create()
    paths = [f"{stack.api.create().path}/upload" for _ in range(PLACES + 2)]

    async def burst():
        answers = asyncio.as_completed([put(stack, path, b"half", declared=8) for path in paths])
        assert [await next(answers), await next(answers)] == [(503, True)] * 2
        meeting.record(hum(1))

    asyncio.run(burst())
    eventually(lambda: stack.api.create().upload(b"not audio").status_code == 422)


def test_sockets_past_the_limit_are_told_to_retry_and_frames_are_small(stack):
    meeting = stack.api.create()
    meeting.open_run()

    def open_socket():
        url = f"ws://127.0.0.1:{stack.settings.port}{meeting.path}/runs/0/socket"
        ticket = meeting.do("POST", "/tickets")["ticket"]
        return connect_socket(url, subprotocols=["lastword", f"ticket.{ticket}"], proxy=None)

    with ExitStack() as sockets:
        first, *_ = [sockets.enter_context(open_socket()) for _ in range(PLACES)]
        with pytest.raises(InvalidStatus) as refusal, open_socket():
            pass
        assert refusal.value.response.status_code == 503
        assert refusal.value.response.headers["Retry-After"]
        with pytest.raises(ConnectionClosed):  # noqa: PT012
            first.send(bytes(admission.MAX_FRAME_BYTES + 9))
            first.recv(30)


def test_connections_past_the_limit_are_told_to_retry_and_closed(monkeypatch):
    monkeypatch.setattr(admission, "SPARE_CONNECTIONS", 0)
    protocol = admission.limited_connections(Settings(max_sockets=1))
    config = uvicorn.Config(FastAPI(), http=protocol, log_config=None)
    state = uvicorn.server.ServerState()

    async def second_answer():
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: protocol(config, state, {}), "127.0.0.1", 0)
        address = server.sockets[0].getsockname()
        streams = [await asyncio.open_connection(*address) for _ in range(2)]
        answer = await streams[1][0].read()
        assert not streams[0][0].at_eof()
        for closable in (server, *(writer for _, writer in streams)):
            closable.close()
        return answer

    assert asyncio.run(second_answer()).startswith(
        b"HTTP/1.1 503 Service Unavailable\r\nRetry-After"
    )


def test_a_client_that_goes_silent_gives_up_its_room(monkeypatch):
    monkeypatch.setattr(admission, "SILENCE_S", 0.01)
    with pytest.raises(admission.HTTPException) as refusal:
        asyncio.run(admission._impatient(asyncio.Event().wait)())
    assert refusal.value.status_code == 503


@pytest.mark.parametrize("full", ["queue", "pool", "disk"])
def test_whatever_is_full_the_client_is_told_to_retry(stack, monkeypatch, full):
    path, chunk = stack.api.create(), hum(1)[0]
    path.open_run()
    monkeypatch.setattr(database, "POOL_TIMEOUT_S", 1)
    with connect(stack.settings, connections=1) as services, ExitStack() as held:
        client = TestClient(create_app(services, stack.address.token), headers=stack.api.headers)
        meeting = Meeting(client, path.id)
        patch = held.enter_context(monkeypatch.context())
        if full == "queue":
            nowhere = {"queue.buffering.max.messages": 1, "log_level": 0}  # It has no broker.
            patch.setattr(services.bus, "_producer", producer := kafka.Producer(nowhere))
            producer.produce("topic", b"")
            held.callback(producer.purge)
        elif full == "pool":
            held.enter_context(services.database.transaction())
        else:
            patch.setattr(os, "fsync", no_space)
        answer = meeting.put(0, 0, chunk)
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
        held.close()
        assert meeting.put(0, 0, chunk).status_code == 204


def no_space(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
