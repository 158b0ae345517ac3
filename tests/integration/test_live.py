"""The change feed and the captions, through real sockets and a real PostgreSQL."""

import os
from contextlib import contextmanager
from uuid import uuid4

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from lastword.cli.stack import Stack
from lastword.storage import live, meetings
from lastword.storage.live import Caption, TurnResult
from tests.captions.watching import watching
from tests.captions.working import captioning
from tests.recorder import record
from tests.voices import say, silence
from tests.waiting import eventually


@pytest.fixture(scope="module")
def stack(install):
    """No recogniser, so that tests choose when a window is stored."""
    with install(["gateway"]) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def db(stack):
    with live.session(stack.settings) as db:
        yield db
        db.execute("DELETE FROM caption_streams")


def spoken(*parts):
    """Chunks of 1 s. A number is that many seconds of silence."""
    samples = [say(part) if isinstance(part, str) else silence(part) for part in parts]
    return record(np.concatenate(samples), chunk_s=1)


def store_window(db, meeting, start_ms, end_ms, run=0):
    row = [meeting.id, run, start_ms, start_ms, end_ms]
    db.execute("INSERT INTO windows VALUES (%s, %s, %s, 0, %s, %s, '[]')", row)


def watched(stack, db, chunks):
    meeting = stack.api.create()
    meeting.record(chunks)
    live.watch(db, meeting.id, uuid4())
    return meeting


def finish(db, turn, text="hello"):
    caption = Caption(turn.run, 100, 900, text)
    live.finish_turn(db, turn, TurnResult(turn.open_ms, [caption], 0, {}))


@contextmanager
def notifications(stack):
    with live.session(stack.settings) as listener:
        live.listen(listener)

        def since_last_asked():
            listener.execute("SELECT")
            return [(each.channel, each.payload) for each in listener.notifies(timeout=0)]

        yield since_last_asked


def test_whatever_a_page_shows_announces_its_change(stack, db):
    meeting = stack.api.create()
    statements = [
        "UPDATE meetings SET status = NULL WHERE id = %s",
        "INSERT INTO runs (meeting_id, run, mime_type, open) VALUES (%s, 0, '', true)",
        "UPDATE runs SET open = false WHERE meeting_id = %s",
        "INSERT INTO windows VALUES (%s, 0, 0, 0, 0, 1, '[]')",
        "INSERT INTO segments SELECT %s, generate_series(1, 5000), 0, 0, 0, 1, '', '', '[]'",
        "UPDATE segments SET text = 'x' WHERE meeting_id = %s",
        "INSERT INTO speakers VALUES (%s, 'SPEAKER_00')",
        "INSERT INTO minutes VALUES (%s, 0, 'extracts', 'en')",
        "INSERT INTO minutes_items VALUES (DEFAULT, %s, '', '', '{}', NULL, NULL, false)",
        "DELETE FROM minutes_items WHERE meeting_id = %s",
        "DELETE FROM meetings WHERE id = %s",
    ]
    with notifications(stack) as news:
        for statement in statements:
            db.execute(statement, [meeting.id])
            assert eventually(news) == [("changed", meeting.id)], statement


def test_a_chunk_announces_nothing(stack):
    meeting, marker = stack.api.create(), stack.api.create()
    run = meeting.open_run()
    with notifications(stack) as news:
        for seq, chunk in enumerate(spoken(2)):
            meeting.put(run, seq, chunk).raise_for_status()
        marker.do("PATCH", speakers_hint=2)
        assert eventually(news) == [("changed", marker.id)]


def test_a_gateway_that_lost_its_connection_says_that_anything_may_have_changed(stack, db):
    meeting = stack.api.create()
    with watching(meeting, captions=False) as watcher:
        db.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        )
        watcher.changed()
        eventually(lambda: meeting.call("DELETE").is_success)
        watcher.changed()


def test_watching_needs_a_ticket(stack):
    address = f"{stack.address.url.replace('http', 'ws')}{stack.api.create().path}/watch"
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, proxy=None)


@pytest.mark.parametrize("request_", ["{", '{"captions": []}', b"\0"])
def test_a_bad_request_closes_the_socket_and_says_why(stack, request_):
    with watching(stack.api.create(), captions=False) as watcher:
        watcher.socket.send(request_)
        with pytest.raises(ConnectionClosed, match="not a request"):
            watcher.until(lambda _: False)


def test_captions_are_computed_only_while_someone_is_watching(stack, db):
    meeting = stack.api.create()
    meeting.record(spoken(1))
    with watching(meeting, captions=False) as watcher:
        assert live.take_turn(db) is None
        watcher.ask(True)
        eventually(lambda: live.is_anyone_watching(db))
        watcher.ask(False)
        eventually(lambda: not live.is_anyone_watching(db))
        watcher.ask(True)
        eventually(lambda: live.is_anyone_watching(db))
    eventually(lambda: not db.execute("TABLE watchers").rowcount)
    assert live.take_turn(db) is None


def test_a_dead_gateways_watchers_expire(stack, db):
    watched(stack, db, spoken(1))
    db.execute("UPDATE watchers SET expires_at = expires_at - %s", [live.WATCH_FOR])
    assert live.take_turn(db) is None


def test_meetings_take_turns_and_each_has_one_worker_at_a_time(stack, db):
    chunks = spoken(2)
    ids = {watched(stack, db, chunks).id for _ in range(3)}
    turns = [live.take_turn(db) for _ in ids]
    assert {turn.meeting_id for turn in turns} == ids
    assert live.take_turn(db) is None
    for turn in reversed(turns):
        finish(db, turn)
    assert live.take_turn(db) is None

    db.execute("UPDATE runs SET duration_ms = duration_ms + 1000")
    assert [live.take_turn(db).meeting_id for _ in ids] == [turn.meeting_id for turn in turns]


def test_a_dead_workers_turn_is_taken_over_and_its_result_refused(stack, db):
    meeting = watched(stack, db, spoken(1))
    stale = live.take_turn(db)
    db.execute("UPDATE caption_streams SET taken_until = taken_until - %s", [live.TURN_FOR])
    finish(db, live.take_turn(db), "new")
    finish(db, stale, "old")
    assert [caption.text for caption in live.captions(db, meeting.id)] == ["new"]


@pytest.mark.parametrize("ending", ["window", "release", "erasure"])
def test_no_caption_outlives_its_use_even_one_being_computed(stack, db, ending):
    meeting = watched(stack, db, spoken(1))
    finish(db, live.take_turn(db))
    db.execute("UPDATE runs SET duration_ms = 2000 WHERE meeting_id = %s", [meeting.id])
    under_way = live.take_turn(db)
    assert live.captions(db, meeting.id)
    match ending:
        case "window":
            store_window(db, meeting, 0, 2000)
        case "release":
            meetings.release(db, meeting.id)
        case "erasure":
            meeting.do("DELETE")
    finish(db, under_way)
    assert db.execute("TABLE captions").fetchall() == []


def test_captions_keep_their_place_across_workers_runs_and_gateways(stack, db, tmp_path):
    meeting = stack.api.create()
    first = spoken(1, "The budget is ready.", 2, "Bring an umbrella.", 1)
    with watching(meeting) as watcher:
        with captioning(stack):
            run = meeting.record(first[:4])
            assert 500 < watcher.sees("budget")["start_ms"] < 1500
        for seq in range(4, len(first)):
            meeting.put(run, seq, first[seq]).raise_for_status()
        with captioning(stack):
            assert 3800 < watcher.sees("umbrella")["start_ms"] < 5000
            meeting.do("POST", f"/runs/{run}/close", last_seq=len(first) - 1)
            meeting.record(spoken(2, "See you on Friday.", 1))
            start_ms = watcher.sees("friday")["start_ms"]
    assert start_ms == pytest.approx(meeting.get()["runs"][1]["offset_ms"] + 2000, abs=500)
    assert len(watcher.captions) == 3

    elsewhere = stack.settings.model_copy(update={"data_dir": tmp_path, "port": 0})
    with Stack(elsewhere, ["gateway"]) as other:
        other.wait_until_listening()
        with watching(meeting, url=other.address.url) as late:
            assert late.captions[:2] == watcher.captions[:2]  # The third may have been open.
            store_window(db, meeting, 0, 60_000)
            late.until(lambda _: len(late.captions) == 1)
            assert late.sees("friday")["start_ms"] == pytest.approx(start_ms, abs=300)


def test_a_window_that_ends_inside_a_caption_replaces_only_its_own_words(stack, db):
    meeting = stack.api.create()
    cut_ms = 1000 + len(say("Good morning,")) // 16 + 100
    with watching(meeting) as watcher, captioning(stack):
        meeting.record(spoken(1, "Good morning,", 0.2, "the budget is ready.", 1))
        assert "morning" in watcher.sees("ready")["text"]
        eventually(lambda: db.execute("SELECT FROM caption_streams WHERE open_ms > 3000").rowcount)
        store_window(db, meeting, 0, cut_ms)
        watcher.until(lambda _: watcher.captions and watcher.captions[0]["start_ms"] >= cut_ms)
    assert [each["text"].lower().strip(".") for each in watcher.captions] == ["the budget is ready"]


def test_a_worker_that_is_behind_skips_ahead(stack, db):
    meeting = stack.api.create()
    meeting.record(spoken("The budget is ready.", 10, "See you on Friday.", 1))
    with watching(meeting) as watcher, captioning(stack):
        assert watcher.sees("friday")["start_ms"] > 10_000
        assert len(watcher.captions) == 1


def test_a_missing_model_costs_the_captions_and_one_log_line(
    stack, db, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("lastword.processors.captions.worker.LOAD_RETRY_S", 0)
    monkeypatch.setattr("lastword.processors.captions.worker.IDLE_POLL_S", 0.01)
    looks, look = [], live.is_anyone_watching
    monkeypatch.setattr(live, "is_anyone_watching", lambda db: looks.append(1) or look(db))
    (tmp_path / "model.bin").touch()
    meeting = watched(stack, db, spoken("The budget is ready.", 1))
    with captioning(stack, caption_model=str(tmp_path)):
        eventually(lambda: len(looks) > 3)
    (line,) = [each.message for each in caplog.records if each.name.startswith("lastword")]
    assert "LASTWORD_CAPTION_MODEL" in line
    assert live.captions(db, meeting.id) == []


def test_a_worker_gives_up_its_model_when_nobody_watches(stack, db, monkeypatch):
    monkeypatch.setattr("lastword.processors.captions.worker.UNLOAD_AFTER_S", 0.5)
    meeting = watched(stack, db, spoken("The budget is ready.", 1))
    with captioning(stack) as worker:
        eventually(lambda: live.captions(db, meeting.id))
        db.execute("DELETE FROM watchers")
        eventually(lambda: not worker.is_alive())


def test_the_role_runs_at_the_lowest_priority(stack):
    stack.start_role("captions")  # Last, since it would take other tests' turns.
    eventually(lambda: os.getpriority(os.PRIO_PROCESS, stack.pid("captions")) == 19)
