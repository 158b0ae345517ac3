"""The recording socket and its tickets, on real gateways."""

import json
import os
import signal
import struct
from contextlib import suppress

import numpy as np
import psycopg
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.api import Meeting
from tests.recorder import RATE, record
from tests.waiting import eventually

MAX_CHUNK_BYTES = 50_000
CHUNKS = record(np.sin(np.arange(40 * RATE) / 10) / 4, chunk_s=1)


@pytest.fixture(scope="module")
def stack(install):
    with install(["gateway"], max_chunk_bytes=MAX_CHUNK_BYTES) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture(scope="module")
def twin(install, stack):
    """A second gateway of the same installation."""
    shared = {name: getattr(stack.settings, name) for name in ("database_url", "kafka_prefix")}
    with install([], token=stack.settings.token, **shared) as twin:
        twin.environment["LASTWORD_DATA_DIR"] = str(stack.settings.data_dir)
        twin.start_role("gateway")
        twin.wait_until_listening()
        yield twin


@pytest.fixture
def meeting(stack):
    meeting = stack.api.create()
    meeting.open_run()
    return meeting


def ticket_for(meeting):
    return meeting.do("POST", "/tickets")["ticket"]


def open_socket(stack, meeting, ticket=None, **options):
    url = f"{stack.address.url.replace('http', 'ws')}{meeting.path}/runs/0/socket"
    protocols = ["lastword", f"ticket.{ticket or ticket_for(meeting)}"]
    return connect(url, subprotocols=protocols, proxy=None, **options)


def frame(seq, data=None):
    return struct.pack(">II", seq, (seq + 1) * 1000) + (CHUNKS[seq] if data is None else data)


def hear(socket):
    return json.loads(socket.recv(timeout=60))


def answer_to(socket, message):
    socket.send(message)
    return hear(socket)


def assert_refused(*args, **options):
    with pytest.raises(InvalidStatus, match="403"), open_socket(*args, **options):
        pass


def sql(stack, query, *parameters):
    with psycopg.connect(stack.settings.database_url.get_secret_value()) as db:
        return db.execute(query, parameters).fetchall()


def test_a_ticket_opens_one_socket_on_any_gateway(stack, twin, meeting):
    ticket = ticket_for(meeting)
    with open_socket(twin, meeting, ticket) as socket:
        assert answer_to(socket, frame(0)) == {"type": "ack", "seq": 0, "offset_ms": 1000}
    assert_refused(twin, meeting, ticket)
    assert_refused(stack, meeting, ticket)


def test_a_ticket_lasts_30_s(stack, meeting):
    def aged(seconds):
        ticket = ticket_for(meeting)
        query = """UPDATE tickets SET expires_at = expires_at - make_interval(secs => %s)
                   WHERE hash = sha256(%s) RETURNING true"""
        assert sql(stack, query, seconds, ticket.encode())
        return ticket

    with open_socket(stack, meeting, aged(20)) as socket:
        assert answer_to(socket, frame(0))["type"] == "ack"
    assert_refused(stack, meeting, aged(30))


def test_a_ticket_is_for_one_meeting_and_this_site(stack, meeting):
    assert_refused(stack, meeting, ticket_for(stack.api.create()))
    assert_refused(stack, meeting, "made-up")
    assert_refused(stack, meeting, origin="http://elsewhere.invalid")
    signed_out = stack.api.post(f"{meeting.path}/tickets", headers={"Authorization": ""})
    assert signed_out.status_code == 401


def test_a_ticket_reaches_no_log(stack, meeting):
    ticket = ticket_for(meeting)
    with open_socket(stack, meeting, ticket):
        assert_refused(stack, meeting, ticket)
    log = (stack.settings.data_dir / "logs" / "gateway.log").read_text()
    assert f"{meeting.path}/runs/0/socket" in log
    assert ticket not in log


def test_the_socket_and_the_http_call_fill_the_same_run(stack, meeting):
    with open_socket(stack, meeting) as socket:
        assert answer_to(socket, frame(2))["type"] == "ack"
        assert meeting.put(0, 0, CHUNKS[0]).status_code == 204
        assert answer_to(socket, frame(0))["type"] == "ack"
        wrong_offset = struct.pack(">II", 1, 3_600_000) + CHUNKS[1]
        assert answer_to(socket, wrong_offset)["type"] == "ack"
    assert meeting.get()["duration_ms"] == pytest.approx(3000, abs=100)


def test_a_refusal_says_why_and_leaves_the_socket_open(stack, meeting):
    with open_socket(stack, meeting) as socket:
        assert answer_to(socket, frame(0))["type"] == "ack"
        assert answer_to(socket, frame(0, b"other bytes"))["status"] == 409
        assert answer_to(socket, frame(1))["type"] == "ack"
        meeting.do("POST", "/end")
        assert hear(socket) == {"type": "flush", "ended": True}
        meeting.do("DELETE", "/audio")
        assert answer_to(socket, frame(2))["status"] == 410
        meeting.do("DELETE")
        assert answer_to(socket, frame(2))["status"] == 404


def test_a_chunk_that_cannot_be_stored_is_to_be_sent_again(stack, meeting):
    obstacle = stack.settings.audio_dir / meeting.id
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.touch()
    with open_socket(stack, meeting) as socket:
        assert answer_to(socket, frame(0))["status"] == 503
        obstacle.unlink()
        assert answer_to(socket, frame(0))["type"] == "ack"


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (frame(0, bytes(MAX_CHUNK_BYTES + 1)), 1009),
        (frame(1_000_000, b""), 1003),
        (b"short", 1003),
        ("text, not a chunk", 1003),
    ],
    ids=["too large", "number too high", "no head", "text"],
)
def test_what_is_no_chunk_closes_the_socket(stack, meeting, message, code):
    with open_socket(stack, meeting) as socket, pytest.raises(ConnectionClosed) as closed:
        answer_to(socket, message)
    assert closed.value.rcvd.code == code


def test_a_chunk_of_just_the_limit_is_taken(stack, meeting):
    with open_socket(stack, meeting) as socket:
        assert answer_to(socket, frame(1, bytes(MAX_CHUNK_BYTES)))["type"] == "ack"


def test_a_pause_through_another_gateway_makes_the_recorder_flush(stack, twin, meeting):
    with open_socket(stack, meeting) as socket:
        assert answer_to(socket, frame(0))["type"] == "ack"
        Meeting(twin.api, meeting.id).do("POST", "/runs/0/close")
        assert hear(socket) == {"type": "flush", "ended": False}
        assert answer_to(socket, frame(1))["type"] == "ack"
    with open_socket(stack, meeting) as late:
        assert hear(late) == {"type": "flush", "ended": False}


def test_a_stopping_gateway_answers_the_chunk_in_hand_and_hands_over(stack, twin, meeting):
    def stored():
        rows = sql(stack, "SELECT seq FROM chunks WHERE meeting_id = %s ORDER BY seq", meeting.id)
        return [seq for (seq,) in rows]

    url = stack.settings.database_url.get_secret_value()
    log = twin.settings.data_dir / "logs" / "gateway.log"
    answers = []
    with open_socket(twin, meeting) as socket:
        with psycopg.connect(url) as db:  # Its lock keeps chunk 0 in the gateway's hands.
            db.execute("SELECT FROM meetings WHERE id = %s FOR UPDATE", [meeting.id])
            for seq in range(16):
                socket.send(frame(seq))
            eventually(lambda: sql(stack, "SELECT 1 FROM pg_locks WHERE NOT granted"))
            os.kill(twin.pid("gateway"), signal.SIGTERM)
            eventually(lambda: "Handing over" in log.read_text())
        with suppress(ConnectionClosed):
            while True:
                answers.append(hear(socket))
        assert socket.close_code == 1012
    assert answers == [{"type": "ack", "seq": 0, "offset_ms": 1000}]
    assert stored() == [0]

    with open_socket(stack, meeting) as socket:
        for seq in range(1, len(CHUNKS)):
            assert answer_to(socket, frame(seq))["type"] == "ack"
    assert stored() == list(range(len(CHUNKS)))
    assert meeting.get()["duration_ms"] == pytest.approx(40_000, abs=100)
