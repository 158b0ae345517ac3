"""What the API answers at once."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.api import audio_files, notices
from tests.integration.saboteur import hum
from tests.recorder import WEBM, encode, record_webm
from tests.voices import silence


@pytest.fixture
def meeting(deaf_stack):
    meeting = deaf_stack.api.create()
    yield meeting
    meeting.call("DELETE")


def test_a_caller_sees_each_change_of_state_at_once(meeting):
    states = [meeting.get()["state"]]
    meeting.record(hum(1))
    states.append(meeting.get()["state"])
    states.append(meeting.do("POST", "/runs/0/close")["state"])
    states += [meeting.do("POST", "/end")["state"] for _ in range(2)]
    assert states == ["not_started", "in_progress", "paused", "ended", "ended"]
    assert meeting.call("POST", "/runs", mime_type=WEBM).status_code == 409


def test_of_devices_that_start_at_once_only_one_records(meeting):
    with ThreadPoolExecutor(6) as devices:
        answers = devices.map(lambda _: meeting.call("POST", "/runs", mime_type=WEBM), range(6))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5


def test_a_chunk_may_be_repeated_but_not_replaced(deaf_stack, meeting, recogniser):
    chunks = hum(3)
    run = meeting.record(chunks)
    assert meeting.put(run, 1, chunks[1]).status_code == 204
    assert meeting.put(run, 1, chunks[2]).status_code == 409
    assert meeting.put(run + 1, 0, chunks[0]).status_code == 404
    meeting.end(chunks)
    meeting.finished()
    assert meeting.put(run, 1, chunks[1]).status_code == 204
    assert meeting.put(run, len(chunks), chunks[1]).status_code == 410
    assert audio_files(deaf_stack, meeting) == []


def test_a_run_that_was_stopped_as_it_began_is_not_a_gap(meeting, recogniser):
    meeting.record([b""])
    meeting.end([b""])
    assert notices(meeting.finished()) == ["no_speech"]


def test_an_end_that_no_recorder_confirms_says_so(meeting, recogniser):
    meeting.record(hum(2))
    meeting.do("POST", "/end")
    assert notices(meeting.finished()) == ["end_unconfirmed"]


def test_a_run_that_was_taken_over_and_never_confirmed_says_so(meeting, recogniser):
    chunks = hum(2)
    meeting.do("POST", f"/runs/{meeting.record(chunks)}/close")
    meeting.record(chunks)
    meeting.end(chunks)
    assert notices(meeting.finished()) == ["end_unconfirmed"]


def test_a_run_starts_as_long_ago_as_its_recorder_says_but_not_before_its_meeting(meeting):
    def started_at(age_ms):
        run = meeting.do("POST", "/runs", mime_type=WEBM, age_ms=age_ms)["run"]
        closed = meeting.do("POST", f"/runs/{run}/close", last_seq=-1)
        return datetime.fromisoformat(closed["runs"][run]["started_at"])

    assert started_at(10**13) == datetime.fromisoformat(meeting.get()["created_at"])
    asked_at, age = datetime.now(UTC), timedelta(milliseconds=2)
    assert asked_at <= started_at(2) + age <= datetime.now(UTC)


@pytest.mark.parametrize("jump_ms", [3_600_000, 100 * 3_600_000])
def test_a_wild_timestamp_is_refused(meeting, jump_ms):
    chunks = record_webm(silence(3), 1, stamp=lambda ms: ms + jump_ms * (ms > 900))
    run = meeting.record(chunks, order=[0])
    assert meeting.put(run, 2, chunks[2]).status_code == 413
    assert meeting.get()["runs"][0]["duration_ms"] < 2_000


def test_what_is_too_large_is_refused_with_or_without_a_length(deaf_stack, meeting):
    def unannounced(size):
        yield from [bytes(10_000)] * (size // 10_000)

    assert meeting.upload(unannounced(2_010_000)).status_code == 413
    run = meeting.open_run()
    assert meeting.put(run, 0, bytes(100_001)).status_code == 413
    assert meeting.put(run, 0, unannounced(110_000)).status_code == 413
    assert audio_files(deaf_stack, meeting) == []


@pytest.mark.parametrize("content", [b"", b"Dear all,\n" * 50, b"#EXTM3U\n#EXTINF:5,\nother.mp3\n"])
def test_a_bad_upload_gets_one_line_and_leaves_nothing(deaf_stack, meeting, content):
    answer = meeting.upload(content)
    assert answer.status_code == 422
    assert re.fullmatch(r"The file .*\.", answer.json()["detail"])
    assert (meeting.get()["state"], audio_files(deaf_stack, meeting)) == ("not_started", [])


def test_an_upload_goes_through_the_same_windows_as_live_audio(meeting, recogniser):
    tone = 0.1 * np.sin(np.arange(50 * 16_000) / 10)
    assert meeting.upload(encode(tone, "ogg", "libopus")).status_code == 202
    export = meeting.finished()
    assert export["progress"] == {"windows": 13, "settled": 13}
    assert sum(s["end_ms"] - s["start_ms"] for s in export["segments"]) == export["duration_ms"]
    assert export["duration_ms"] == pytest.approx(50_000, abs=30)


@pytest.mark.parametrize(
    "body",
    [{"title": "x" * 201}, {"language": "Klingon"}, {"speakers_hint": 0}, {"title": "\ud800"}],
)
def test_a_bad_field_is_named_in_one_line(deaf_stack, body):
    headers = {"Content-Type": "application/json"}
    answer = deaf_stack.api.post("/api/meetings", content=json.dumps(body), headers=headers)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(next(iter(body)))


def test_odd_text_is_taken_as_text(deaf_stack):
    title = "회의 '; DROP TABLE meetings; --\0\n<b>"
    assert deaf_stack.api.create(title=title).get()["title"] == title.replace("\0\n", " ")
    assert deaf_stack.api.get("/api/meetings/%00").status_code == 404
