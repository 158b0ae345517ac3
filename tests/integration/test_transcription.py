"""Speech goes in through the API and the command line, on the real stack with a real Whisper."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

from tests.api import audio_files, notices, words
from tests.recorder import record, save
from tests.voices import RATE, say, silence

SENTENCES = [
    "The garden needs more water this summer.",
    "My brother bought a yellow bicycle yesterday.",
    "We should finish the report before the winter.",
    "The last word is elephant.",
]
KEY_WORDS = ["garden", "bicycle", "report", "elephant"]
STARTS_S = [0.5, 6, 11.5, 17]


@pytest.fixture(scope="module")
def stack(install):
    with install(window_s=12, finish_wait_s=1, flush_grace_s=1) as stack:
        stack.wait_until_ready()
        yield stack


@pytest.fixture(scope="module")
def speech():
    """The third sentence crosses the window's edge, and the audio stops with the last word."""
    samples = silence(0)
    for start_s, sentence in zip(STARTS_S, SENTENCES, strict=True):
        samples = np.concatenate([samples, silence(start_s - len(samples) / RATE), say(sentence)])
    return samples


def transcribed(stack, chunks, **how):
    meeting = stack.api.create(language="en")
    meeting.record(chunks, **how)
    meeting.end(chunks)
    export = meeting.finished()
    assert audio_files(stack, meeting) == []
    return export


def key_words(export):
    return [word for word in words(export) if word in KEY_WORDS]


def start_of(export, word, occurrence=0):
    return [line["start_ms"] for line in export["segments"] if word in line["text"]][occurrence]


def shuffled_with_repeats(count):
    order = [*range(1, count), *range(1, count, 3)]
    random.Random(1).shuffle(order)
    return [*order[:-2], 0, *order[-2:], 0]


def lastword(stack, *arguments):
    environment = stack.environment | {"LASTWORD_URL": stack.address.url}
    command = [sys.executable, "-m", "lastword", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


@pytest.mark.parametrize("mime_type", ["audio/webm;codecs=opus", "audio/ogg", "audio/mp4"])
def test_every_word_is_transcribed_once_in_whatever_order_the_chunks_come(stack, speech, mime_type):
    chunks = record(speech, mime_type, chunk_s=2)
    in_order = transcribed(stack, chunks, mime_type=mime_type)
    assert key_words(in_order) == KEY_WORDS
    assert words(in_order)[-1] == "elephant"
    assert (in_order["gaps"], in_order["notices"]) == ([], [])
    for word, start_s in zip(KEY_WORDS, STARTS_S, strict=True):
        assert start_of(in_order, word) == pytest.approx(start_s * 1000, abs=500)

    order = shuffled_with_repeats(len(chunks))
    shuffled = transcribed(stack, chunks, mime_type=mime_type, order=order)
    assert shuffled["segments"] == in_order["segments"]


@pytest.mark.parametrize("fault", ["withheld", "corrupt"])
def test_lost_chunks_are_a_gap_and_later_times_hold(stack, speech, fault):
    chunks = record(speech, chunk_s=2)
    chunks[3:5] = [random.Random(1).randbytes(len(chunk)) for chunk in chunks[3:5]]
    order = [seq for seq in range(len(chunks)) if fault == "corrupt" or seq not in (3, 4)]
    export = transcribed(stack, chunks, order=order)
    [gap] = export["gaps"]
    assert gap["cause"] == "audio_missing"
    assert (gap["start_ms"], gap["end_ms"]) == pytest.approx((6_000, 10_000), abs=300)
    assert key_words(export) == ["garden", "report", "elephant"]
    assert start_of(export, "elephant") == pytest.approx(17_000, abs=500)


def test_a_lost_header_costs_only_its_own_chunk(stack, speech):
    chunks = record(speech, chunk_s=4)
    export = transcribed(stack, chunks, order=range(1, len(chunks)))
    assert key_words(export) == KEY_WORDS[1:]
    assert [gap["start_ms"] for gap in export["gaps"]] == [0]


def test_three_runs_give_one_timeline(stack):
    chunks = record(np.concatenate([silence(1), say(SENTENCES[3])]), chunk_s=1)
    meeting = stack.api.create()
    for _ in range(3):
        meeting.do("POST", f"/runs/{meeting.record(chunks)}/close", last_seq=len(chunks) - 1)
    meeting.do("POST", "/end")
    export = meeting.finished()
    length_ms = export["runs"][0]["duration_ms"]
    assert [run["offset_ms"] for run in export["runs"]] == [0, length_ms, 2 * length_ms]
    first_ms = start_of(export, "elephant")
    assert [start_of(export, "elephant", n) - first_ms for n in (1, 2)] == [
        length_ms,
        2 * length_ms,
    ]
    assert export["notices"] == []


def test_a_silent_meeting_completes_and_says_so(stack):
    export = transcribed(stack, record(silence(3)))
    assert (export["segments"], export["gaps"], export["minutes"]) == ([], [], None)
    assert (export["state"], notices(export)) == ("awaiting_review", ["no_speech"])


def test_the_command_line_prints_a_files_transcript_and_minutes(stack, speech, tmp_path):
    path = save(speech, tmp_path / "talk.mp3").rename(tmp_path / "talk.txt")
    result = lastword(stack, "transcribe", path, "--format=json")
    export = json.loads(result.stdout)
    assert (key_words(export), result.stderr) == (KEY_WORDS, "")
    assert (export["audio"], export["minutes"]["source"]) == ("deleted", "extracts")


def test_a_truncated_file_gives_what_it_holds_and_says_so(stack, speech, tmp_path):
    path = save(speech, tmp_path / "talk.wav")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 4])
    result = lastword(stack, "transcribe", path, "--format=srt")
    assert "garden" in result.stdout
    assert "truncated" in result.stderr


def test_kafka_and_the_logs_hold_no_audio_and_no_words(stack, servers, speech):
    chunks = record(speech)
    meeting = stack.api.create(title="Project marmalade")
    meeting.record(chunks)
    meeting.end(chunks)
    assert key_words(meeting.finished()) == KEY_WORDS

    kafka = servers.kafka_files()
    assert meeting.id.encode() in kafka
    logs = b"".join(path.read_bytes() for path in stack.settings.data_dir.glob("logs/*"))
    everything = kafka + servers.logs() + logs
    secrets = [word.encode() for word in (*KEY_WORDS, "marmalade", stack.address.token)]
    assert [s for s in secrets + [chunk[-200:-180] for chunk in chunks] if s in everything] == []


def test_a_real_browsers_frozen_tab_leaves_a_gap_of_its_length(stack, corpus):
    chunks = [
        path.read_bytes() for path in sorted((corpus / "chunks/chromium-webm-frozen").iterdir())
    ]
    [gap] = transcribed(stack, chunks)["gaps"]
    assert gap["end_ms"] - gap["start_ms"] == pytest.approx(6_000, abs=300)
