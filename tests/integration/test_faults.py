"""Things go wrong on the real stack, and no audio is deleted before its time or left after it."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psycopg
import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from lastword.schemas.codec import decode
from lastword.schemas.message import Message
from lastword.schemas.topics import Topic
from lastword.storage.chunks import Chunk
from lastword.storage.database import Database
from lastword.storage.errors import Unavailable
from tests.api import audio_files, notices
from tests.integration.saboteur import Saboteur, hum
from tests.waiting import eventually


@pytest.fixture
def stack(deaf_stack):
    return deaf_stack


def ended(stack, seconds=6):
    meeting, chunks = stack.api.create(), hum(seconds)
    meeting.record(chunks)
    meeting.end(chunks)
    return meeting


def assert_whole(stack, meeting, seconds=6):
    export = meeting.finished()
    heard_ms = sum(line["end_ms"] - line["start_ms"] for line in export["segments"])
    assert heard_ms == export["duration_ms"] == pytest.approx(seconds * 1000, abs=100)
    assert (export["gaps"], audio_files(stack, meeting)) == ([], [])


def published(stack, topic, meeting_id):
    """What the topic holds for this meeting now."""
    settings, found = stack.settings, []
    config = {"bootstrap.servers": settings.kafka_servers, "group.id": "tests"}
    with closing(
        Consumer(config | {"enable.auto.commit": False, "fetch.wait.max.ms": 5})
    ) as reader:
        for number in range(settings.kafka_partitions):
            partition = TopicPartition(settings.kafka_prefix + topic, number, OFFSET_BEGINNING)
            reader.assign([partition])
            for _ in range(*reader.get_watermark_offsets(partition)):
                delivery = reader.poll(30)
                if (delivery.key() or b"").decode().split("/")[0] == meeting_id:
                    found.append(decode(delivery.value(), Message))
    return found


def failures(stack, meeting):
    events = published(stack, Topic.EVENTS, meeting.id)
    return [event for event in events if type(event).__name__ == "JobFailed"]


@contextmanager
def held(recogniser):
    """Jobs block inside the recogniser until the block ends. Yields a wait for the first."""
    entered, release = threading.Event(), threading.Event()

    def before(progress):
        entered.set()
        while not release.wait(0.05):
            progress()

    recogniser.before = before
    try:
        yield lambda: eventually(entered.is_set)
    finally:
        release.set()


def test_audio_delete_is_not_emitted_while_a_window_is_retrying(stack, recogniser):
    seen = []

    def fail_twice(_):
        seen.append((published(stack, Topic.AUDIO_DELETE, meeting.id), audio_files(stack, meeting)))
        if len(seen) <= 2:
            raise RuntimeError("the secret words")

    recogniser.before = fail_twice
    meeting, chunks = stack.api.create(), hum(6)
    meeting.record(chunks)
    meeting.end(chunks)
    assert_whole(stack, meeting)
    assert len(seen) == 4
    assert all(audio and not commands for commands, audio in seen)
    assert [failure.error for failure in failures(stack, meeting)] == ["RuntimeError"] * 2


def test_a_window_that_always_fails_becomes_a_gap_and_not_a_silent_meeting(stack, recogniser):
    recogniser.before = lambda _: 1 / 0
    meeting = ended(stack, 3)
    export = meeting.finished()
    [gap] = export["gaps"]
    assert (gap["start_ms"], gap["end_ms"]) == (0, export["duration_ms"])
    assert (gap["cause"], notices(export)) == ("not_transcribed", ["gaps"])
    assert len(published(stack, Topic.DEAD_LETTERS, meeting.id)) == 1


def test_a_chunk_racing_with_end_is_either_transcribed_or_refused(stack, recogniser):
    chunks, answers = hum(3), set()
    for delay_s in (0, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, None):
        meeting = stack.api.create()
        run = meeting.record(chunks[:2])
        with ThreadPoolExecutor() as thread:
            if delay_s != 0:
                thread.submit(meeting.end, chunks[:2])
            time.sleep(delay_s) if delay_s is not None else meeting.finished()
            status = meeting.put(run, 2, chunks[2]).status_code
        meeting.end(chunks[:2])
        heard_ms = meeting.finished()["segments"][-1]["end_ms"]
        assert status == 410 or (status == 204 and heard_ms > 2_900)
        assert audio_files(stack, meeting) == []
        answers.add(status)
    assert answers == {204, 410}


def test_a_stored_chunk_that_nobody_was_told_of_is_transcribed(stack, recogniser):
    meeting, chunks = stack.api.create(), hum(6)
    run = meeting.record(chunks, order=range(3))
    for seq in range(3, len(chunks)):
        key = Chunk.of(meeting.id, run, seq, chunks[seq]).key
        (stack.settings.audio_dir / key).write_bytes(chunks[seq])
    meeting.do("POST", "/end")
    assert_whole(stack, meeting)


def test_a_recogniser_that_fails_on_everything_is_waited_for(stack, recogniser):
    recogniser.broken = True
    meeting = ended(stack)
    meeting.until(lambda it: "recogniser is not working" in str(it["notices"]))
    assert audio_files(stack, meeting)
    recogniser.broken = False
    assert_whole(stack, meeting)
    assert failures(stack, meeting) == []


def test_an_object_store_outage_is_waited_for(stack):
    meeting, folder = ended(stack), stack.settings.audio_dir
    away = folder.rename(folder.with_name("away"))
    with Saboteur().working(stack.settings):
        meeting.until(lambda it: "object store" in str(it["notices"]))
        assert stack.api.get("/readyz").status_code == 503
        away.rename(folder)
        assert_whole(stack, meeting)
    assert failures(stack, meeting) == []


def test_a_database_outage_is_waited_for_and_callers_are_told_to_retry(stack, servers, recogniser):
    name = stack.settings.kafka_prefix.rstrip(".")
    with psycopg.connect(
        servers.settings.database_url.get_secret_value(), autocommit=True
    ) as admin:
        with held(recogniser) as entered:
            meeting = ended(stack)
            entered()
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
            )
        answer = meeting.call("GET")
        eventually(lambda: "database" in str(published(stack, Topic.STATUS, meeting.id)))
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
    eventually(lambda: meeting.call("GET").is_success)
    assert_whole(stack, meeting)
    assert failures(stack, meeting) == []


def test_the_pool_replaces_a_connection_whose_server_has_frozen(stack):
    with closing(Database(stack.settings.database_url.get_secret_value(), 1)) as database:
        with database.transaction() as db:
            frozen = db.info.backend_pid
        os.kill(frozen, signal.SIGSTOP)
        try:
            with suppress(Unavailable):  # It may run out of time on a busy machine.
                database.check()
            with database.transaction() as db:
                assert db.info.backend_pid != frozen
        finally:
            os.kill(frozen, signal.SIGCONT)


def test_a_dead_workers_job_is_run_again(stack):
    meeting = ended(stack)
    doomed = [sys.executable, "-m", "tests.integration.saboteur"]
    assert subprocess.run(doomed, env=stack.environment).returncode == 9
    with Saboteur().working(stack.settings):
        assert_whole(stack, meeting)
    assert failures(stack, meeting) == []


def test_a_tail_overtakes_the_windows_in_hand_which_lose_nothing(stack):
    def keep_live_windows(progress):
        if progress.command.meeting_id == live.id:
            in_hand.add(progress.command)
            while not release.wait(0.05):
                progress()

    live, chunks, in_hand, release = stack.api.create(), hum(14), set(), threading.Event()
    with Saboteur(at_once=2).working(stack.settings) as recogniser:
        recogniser.before = keep_live_windows
        live.record(chunks)
        eventually(lambda: len(in_hand) == 2)
        assert_whole(stack, ended(stack, 3), 3)
        assert len(in_hand) == 2
        release.set()
        live.end(chunks)
        assert_whole(stack, live, 14)
    assert [command.attempt for command in in_hand] == [0, 0, 0, 0]


def test_a_job_that_outlasts_the_kafka_session_runs_once_also_through_a_rebalance(
    stack, recogniser
):
    with held(recogniser) as entered:
        meeting = ended(stack, 3)
        entered()
        with Saboteur().working(stack.settings) as newcomer:
            time.sleep(8)
    assert_whole(stack, meeting, 3)
    assert (recogniser.calls, newcomer.calls) == (1, 0)


def test_a_killed_stream_processor_carries_on_with_its_timers(stack, recogniser):
    meeting, chunks = stack.api.create(), hum(6)
    run = meeting.record(chunks, order=range(3))
    meeting.until(lambda it: it["progress"]["windows"])
    os.kill(stack.pid("stream"), signal.SIGKILL)
    for seq in range(3, len(chunks)):
        assert meeting.put(run, seq, chunks[seq]).status_code == 204
    meeting.do("POST", "/end")
    assert_whole(stack, meeting)


def test_an_undecodable_event_is_dead_lettered_and_stops_nothing(stack, recogniser):
    producer = Producer({"bootstrap.servers": stack.settings.kafka_servers})
    for partition in range(stack.settings.kafka_partitions):
        for topic in (Topic.EVENTS, Topic.TAIL_FINALIZE):
            producer.produce(stack.settings.kafka_prefix + topic, b"junk", partition=partition)
    producer.flush()
    assert_whole(stack, ended(stack))
    eventually(lambda: len(published(stack, Topic.DEAD_LETTERS, "")) == 4)


def test_a_transcript_that_postgresql_lost_is_made_again_before_the_audio_goes(
    stack, recogniser, database
):
    meeting, chunks = stack.api.create(), hum(6)
    meeting.record(chunks)
    meeting.until(lambda it: it["progress"]["settled"])
    database.execute("DELETE FROM windows WHERE meeting_id = %s", [meeting.id])
    meeting.end(chunks)
    assert_whole(stack, meeting)


def test_an_outdated_transcript_does_not_pass_for_the_one_that_was_lost(
    stack, recogniser, database
):
    meeting, chunks = stack.api.create(), hum(3)
    run = meeting.record(chunks, order=[0])
    meeting.do("POST", f"/runs/{run}/close")
    meeting.until(lambda it: it["progress"]["settled"])
    [old] = database.execute("SELECT revision FROM windows WHERE meeting_id = %s", [meeting.id])
    for seq in range(1, len(chunks)):
        assert meeting.put(run, seq, chunks[seq]).status_code == 204
    eventually(lambda: meeting.export()["segments"][-1]["end_ms"] == meeting.get()["duration_ms"])
    database.execute("DELETE FROM segments WHERE meeting_id = %s", [meeting.id])
    database.execute("UPDATE windows SET revision = %s WHERE meeting_id = %s", [*old, meeting.id])
    meeting.end(chunks)
    assert_whole(stack, meeting, 3)


def test_audio_that_cannot_be_deleted_holds_up_no_other_meeting(stack, recogniser, tmp_path):
    stuck, chunks = stack.api.create(), hum(2)
    stuck.record(chunks)
    obstacle = stack.settings.audio_dir / stuck.id / "link"
    obstacle.symlink_to(tmp_path)
    stuck.end(chunks)
    eventually(lambda: failures(stack, stuck))
    assert_whole(stack, ended(stack))
    assert stuck.get()["audio"] == "kept"
    obstacle.unlink()
    assert_whole(stack, stuck, 2)


def test_an_outage_that_outlasts_the_grace_does_not_cost_the_recorders_last_chunks(
    stack, recogniser
):
    meeting, chunks, folder = stack.api.create(), hum(3), stack.settings.audio_dir
    run = meeting.record(chunks, order=[0])
    away = folder.rename(folder.with_name("away"))
    meeting.do("POST", "/end")
    assert meeting.put(run, 1, chunks[1]).status_code == 503
    meeting.until(lambda it: "object store" in str(it["notices"]))
    away.rename(folder)
    meeting.until(lambda it: "object store" not in str(it["notices"]))
    for seq in range(1, len(chunks)):
        assert meeting.put(run, seq, chunks[seq]).status_code == 204
    meeting.end(chunks)
    assert_whole(stack, meeting, 3)


def test_running_out_of_memory_is_not_the_windows_fault(stack, recogniser):
    def short_of_memory(_):
        if recogniser.calls == 1:
            raise RuntimeError("CUDA failed with error out of memory")

    recogniser.before = short_of_memory
    assert_whole(stack, meeting := ended(stack))
    assert failures(stack, meeting) == []


def test_a_job_in_flight_cannot_bring_an_erased_meeting_back(stack, recogniser, database):
    with held(recogniser) as entered:
        meeting = ended(stack)
        entered()
        meeting.do("DELETE")
        assert audio_files(stack, meeting) == []
    assert_whole(stack, ended(stack))  # By now the worker is past the erased meeting's job.

    assert meeting.call("GET").status_code == meeting.put(0, 9, b"late").status_code == 404
    tables = "SELECT table_name FROM information_schema.columns WHERE column_name = 'meeting_id'"
    for (table,) in database.execute(tables).fetchall():
        query = f"SELECT FROM {table} WHERE meeting_id = %s"
        assert not database.execute(query, [meeting.id]).rowcount, table
    assert audio_files(stack, meeting) == []


def test_with_no_recogniser_the_meeting_says_why_and_the_owner_can_give_up(stack):
    meeting = ended(stack)
    meeting.until(lambda it: "No recogniser is running" in str(it["notices"]))
    assert meeting.get()["audio"] == "kept"
    meeting.do("DELETE", "/audio")
    export = meeting.finished()
    assert notices(export) == ["audio_abandoned", "gaps"]
    assert "still pending at deletion: 2" in export["notices"][1]["message"]
    assert audio_files(stack, meeting) == []
