"""Captions from the Soniox stand-in, as a page's watch socket gets them."""

import threading

import pytest

from lastword.processors.captions import soniox, streaming
from lastword.schemas.settings import Settings
from lastword.storage import holds, live, meetings
from tests.captions.watching import watching
from tests.captions.working import captioning
from tests.recorder import record
from tests.soniox_server import SonioxServer, speech
from tests.waiting import eventually

SLACK_MS = 60


@pytest.fixture(scope="module")
def stack(install):
    outside = {
        "soniox_key": "hidden-1",
        "stt_url": "http://me:hidden-2@127.0.0.2:9/hidden-3/v1",
        "llm_url": "http://localhost:9/v1",
    }
    # The gateway calls none of these, and each test's worker is given its own stand-in.
    with install(["gateway"], soniox_url="ws://127.0.0.1:9", **outside) as stack:
        stack.wait_until_listening()
        yield stack


@pytest.fixture
def db(stack):
    with live.session(stack.settings) as db:
        yield db
        db.execute("DELETE FROM caption_streams")


@pytest.fixture
def unused_server(db, monkeypatch):
    monkeypatch.setattr("lastword.processors.captions.worker.IDLE_POLL_S", 0.05)
    monkeypatch.setattr(streaming, "TICK_S", 0.02)
    monkeypatch.setattr(streaming, "MAX_SPEED", 100)
    monkeypatch.setattr(streaming, "PIECE_MS", 500)
    monkeypatch.setattr(streaming, "RETRY_S", 0.05)
    with SonioxServer() as server:
        yield server


@pytest.fixture
def server(stack, unused_server):
    with worker_for(stack, unused_server):
        yield unused_server


def worker_for(stack, server):
    given = Settings(**server.settings)
    return captioning(stack, soniox_key=given.soniox_key, soniox_url=given.soniox_url)


def chunks_of(*parts):
    samples, starts_ms = speech(*parts)
    return record(samples, chunk_s=1), starts_ms


def texts(watcher):
    return [caption["text"] for caption in watcher.captions]


def test_two_drops_and_a_pause_leave_every_line_in_place_and_none_doubled(stack, server):
    first, first_ms = chunks_of(
        0.5, "Good morning all.", 0.3, "The budget is ready today.", 1.3, "Shall we pause?"
    )
    second, second_ms = chunks_of(
        0.7, "Welcome back.", 1.5, "Friday suits everyone here best.", 0.2, "Goodbye then."
    )
    server.drops = [("today.", None), ("best.", 503)]
    meeting = stack.api.create()
    with watching(meeting) as watcher:
        meeting.record(first)
        watcher.sees("morning")
        meeting.do("POST", "/runs/0/close", last_seq=len(first) - 1)
        meeting.record(second)
        meeting.end(second)
        eventually(lambda: len(server.streams) == 4 and server.streams[-1].closed)

        def is_whole(_):
            words = " ".join(texts(watcher)).split()
            assert len(words) == len(set(words))  # Not even for a moment.
            return "then." in words

        watcher.until(is_whole)

    offset_ms = meeting.get()["runs"][1]["offset_ms"]
    expected = first_ms | {text: offset_ms + ms for text, ms in second_ms.items()}
    assert texts(watcher) == list(expected)
    starts_ms = [caption["start_ms"] for caption in watcher.captions]
    assert starts_ms == pytest.approx(list(expected.values()), abs=SLACK_MS)
    assert [each.controls for each in server.streams] == [[], ["finalize", "end"]] * 2
    # What had become a line was not sent again.
    assert server.streams[1].length_ms < offset_ms - first_ms["Good morning all."] - 900


def test_another_worker_takes_over_a_dead_ones_stream(stack, unused_server, db, monkeypatch):
    chunks, starts_ms = chunks_of(0.5, "Good morning all.", 1.3, "The budget is ready today.", 1.5)
    server, meeting = unused_server, stack.api.create()
    with watching(meeting) as watcher:
        with monkeypatch.context() as dying, worker_for(stack, server):
            gone = threading.Event()
            dying.setattr(holds, "let_go", lambda *_: gone.set())
            meeting.record(chunks[:4])
            watcher.sees("budget")
            dying.setattr(holds, "renew", lambda *_: None)
            assert gone.wait(60)
        for seq in range(4, len(chunks)):
            meeting.put(0, seq, chunks[seq]).raise_for_status()
        db.execute("UPDATE caption_streams SET held_until = 'infinity'")
        assert holds.take(db) is None
        db.execute("UPDATE caption_streams SET held_until = now()")
        with worker_for(stack, server):
            watcher.sees("today.")
    assert texts(watcher) == list(starts_ms)
    shown_ms = [caption["start_ms"] for caption in watcher.captions]
    assert shown_ms == pytest.approx(list(starts_ms.values()), abs=SLACK_MS)
    assert [each.controls for each in server.streams] == [["end"], ["end"]]


def test_audio_that_is_kept_loses_its_captions_and_is_sent_no_more(stack, server, db):
    meeting = stack.api.create()
    with watching(meeting) as watcher:
        meeting.record(chunks_of("Good morning all.")[0])
        watcher.sees("all")
        meetings.trim(db, meeting.id)
        watcher.until(lambda _: watcher.captions == [])
        eventually(lambda: server.streams[0].closed)
    with watching(meeting):
        assert (db.execute("TABLE caption_streams").rowcount, len(server.streams)) == (0, 1)


def test_provisional_words_show_at_once_and_a_window_takes_only_its_own(stack, server, db):
    chunks, _ = chunks_of(0.5, "Good morning all.", 0.3, "The budget is ready")
    meeting = stack.api.create()
    with watching(meeting) as watcher:
        meeting.record(chunks)
        watcher.sees("ready")
        assert server.streams[0].controls == []
        window = "INSERT INTO windows VALUES (%s, 0, %s, 0, %s, %s, '[]')"
        db.execute(window, [meeting.id, 0, 0, 800])
        watcher.until(lambda _: texts(watcher) == ["morning all.", "The budget is ready"])
        db.execute(window, [meeting.id, 1, 800, 2550])
        meeting.do("POST", "/runs/0/close", last_seq=len(chunks) - 1)
        eventually(lambda: server.streams[0].closed)
        watcher.until(lambda _: texts(watcher) == ["is ready"])
    assert [caption.text for caption in live.captions(db, meeting.id)] == ["is ready"]


def test_audio_leaves_only_while_someone_watches(stack, server):
    chunks, starts_ms = chunks_of("Good morning all.", 12, "Welcome back.", 1)
    meeting, marker = stack.api.create(), stack.api.create()
    meeting.record(chunks[:2])
    with watching(meeting) as watcher:
        watcher.sees("all")
    eventually(lambda: server.streams[0].closed)
    for seq in range(2, len(chunks)):
        meeting.put(0, seq, chunks[seq]).raise_for_status()
    with watching(marker) as watcher:
        marker.record(chunks[:2])
        watcher.sees("all")
        assert [each.length_ms <= 2000 for each in server.streams] == [True, True]
    with watching(meeting) as watcher:
        start_ms = watcher.sees("welcome")["start_ms"]
    assert start_ms == pytest.approx(starts_ms["Welcome back."], abs=SLACK_MS)
    assert server.streams[2].length_ms <= streaming.CATCH_UP_MS


def test_a_stream_that_is_never_answered_does_not_hold_up_the_deletion(stack, server, db):
    chunks, _ = chunks_of("Good morning all.")
    server.answers = False
    meeting = stack.api.create()
    with watching(meeting):
        meeting.record(chunks)
        meeting.end(chunks)
        eventually(lambda: server.streams and server.streams[0].controls == ["finalize"])
        meetings.release(db, meeting.id)
        eventually(lambda: server.streams[0].closed)
    assert not db.execute("TABLE caption_streams").rowcount


def test_an_idle_stream_is_kept_alive_and_then_closed(stack, server, monkeypatch):
    monkeypatch.setattr(streaming, "KEEP_ALIVE_S", 0)
    meeting = stack.api.create()
    with watching(meeting):
        meeting.record(chunks_of("Good morning all.")[0])
        eventually(lambda: server.streams and "keepalive" in server.streams[0].controls)
        monkeypatch.setattr(streaming, "IDLE_S", 0)
        eventually(lambda: server.streams[0].closed)
    assert server.streams[0].controls[-2:] == ["finalize", "end"]


def test_a_language_that_it_lacks_and_a_long_vocabulary_cost_no_captions(stack, server):
    terms = [f"t{number}" for number in range(3000)]
    meeting = stack.api.create(language="haw")
    meeting.do("PATCH", "/vocabulary", terms=terms)
    with watching(meeting) as watcher:
        meeting.record(chunks_of("Good morning all.")[0])
        watcher.sees("morning")
    assert [each.start.get("language_hints") for each in server.streams] == [["haw"], None]
    assert server.streams[1].start["context"]["terms"][:500] == terms[:500]


def test_a_refusal_is_logged_once_and_not_hammered(stack, server, db, caplog, monkeypatch):
    monkeypatch.setattr("tests.soniox_server.KEY", "another")
    meeting = stack.api.create()
    with watching(meeting):
        meeting.record(chunks_of("Good morning all.")[0])
        paused = "SELECT FROM caption_streams WHERE holder IS NULL AND held_until > now() + '20 s'"
        eventually(lambda: db.execute(paused).rowcount)
    (line,) = [each.message for each in caplog.records if each.name.startswith("lastword")]
    assert "LASTWORD_SONIOX_KEY" in line
    assert len(server.streams) == 1


def test_the_check_names_the_setting_at_fault():
    with SonioxServer() as server:
        for name in ("soniox_key", "soniox_model"):
            wrong = Settings(**server.settings | {name: "wrong"})
            assert f"LASTWORD_{name.upper()}" in soniox.problem(wrong)
        assert soniox.problem(Settings(**server.settings)) is None


def test_a_redirect_is_not_followed():
    with SonioxServer() as server:
        moved = server.settings | {"soniox_url": server.settings["soniox_url"] + "/moved"}
        assert "cannot be reached" in soniox.problem(Settings(**moved))
        assert server.streams == []


def test_users_are_told_what_leaves_and_no_secret(stack):
    assert stack.api.get("/api/outside").json()["destinations"] == [
        {"purpose": "transcription", "data": ["audio", "vocabulary"], "host": "127.0.0.2"},
        {"purpose": "captions", "data": ["audio", "vocabulary"], "host": "127.0.0.1"},
        {"purpose": "minutes", "data": ["transcript"], "host": "localhost"},
    ]
    assert stack.api.get("/api/outside", headers={"Authorization": ""}).status_code == 401
