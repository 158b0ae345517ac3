import json
import os
import pty
import signal
import socket
import subprocess
import sys
import threading
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from lastword.cli import client, stack
from tests.cli.commands import transcribe

WORKING = {
    "state": "ended",
    "transcript_complete": False,
    "audio": "kept",
    "progress": {"windows": 2, "settled": 1},
}


@pytest.fixture
def closed_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield "http://{}:{}".format(*held.getsockname())


def in_a_process(recording, **options):
    command = [sys.executable, "-m", "lastword", "transcribe", recording]
    return subprocess.run(command, **{"stdout": subprocess.PIPE} | options, check=False)


def complaint(*arguments):
    result = transcribe(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    return line


def notice(code, message):
    return {"notices": [{"code": code, "message": message}]}


def press_ctrl_c(number=signal.SIGINT):
    return lambda: signal.pthread_kill(threading.main_thread().ident, number)


def test_only_the_transcript_is_printed_and_only_once_the_audio_is_deleted(gateway, recording):
    gateway.script["poll"] = [WORKING, {"audio": "kept"}, {"state": "summarizing"}]
    result = transcribe(recording, "--language", "ko-KR", "--format", "md")
    assert (result.exit_code, result.stdout_bytes, result.stderr) == (0, gateway.transcript, "")
    assert gateway.calls == ["create", "upload", *["poll"] * 4, "export"]
    created = json.loads(gateway.bodies["create"])
    assert created == {
        "title": "Talk",
        "language": "ko",
        "vocabulary": [],
        "confirm_speakers": False,
        "keep_audio": False,
    }
    assert gateway.bodies["upload"] == recording.read_bytes()
    assert gateway.paths["export"] == "/api/meetings/m/export?format=md&tz=UTC"


def test_a_terminal_gets_a_bar_while_stdout_stays_utf8_in_any_locale(gateway, recording):
    screen, terminal = pty.openpty()
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "TERM": "xterm"}
    result = in_a_process(recording, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
        while piece := file.read(4096):
            shown += piece
    assert (result.returncode, result.stdout) == (0, gateway.transcript)
    assert b"Transcribing" in shown
    assert b"100%" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_transcript_that_cannot_be_written_is_an_error(gateway, recording):
    with Path("/dev/full").open("wb") as full:
        result = in_a_process(recording, stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert result.stderr == b"lastword: Cannot write the transcript: No space left on device.\n"


def test_each_notice_is_shown_once(gateway, recording):
    waiting = WORKING | notice("waiting", "Waiting for [the] recogniser.")
    gateway.script["poll"] = [waiting, waiting]
    result = transcribe(recording)
    assert (result.exit_code, result.stderr) == (0, "lastword: Waiting for [the] recogniser.\n")


@pytest.mark.parametrize(
    "ending", [notice("failed", "Why.") | {"state": "failed"}, notice("upload_too_long", "Why.")]
)
def test_a_partial_transcript_is_printed_but_is_no_success(gateway, recording, ending):
    gateway.script["poll"] = [ending]
    result = transcribe(recording)
    assert (result.exit_code, result.stdout_bytes) == (1, gateway.transcript)
    assert result.stderr == "lastword: Why.\n"


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "folder"),
        (os.mkfifo, "pipe"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("Minutes of the meeting\n" * 100), "audio"),
        (lambda path: path.write_bytes(bytes(10_001)), "limit is 10,000"),
    ],
)
def test_a_bad_file_gets_one_line_before_anything_starts(
    gateway, local, tmp_path, monkeypatch, make, reason
):
    monkeypatch.setenv("LASTWORD_MAX_UPLOAD_BYTES", "10000")
    make(path := tmp_path / "two\nlines.wav")
    assert reason in complaint(path).partition("two lines.wav: ")[2]
    assert local.steps == gateway.calls == []


def test_an_unknown_language_is_refused_before_anything_starts(local, recording):
    assert "not a language code" in complaint(recording, "--language", "korean")
    assert local.steps == []


@pytest.mark.parametrize(
    ("name", "title"),
    [
        (unicodedata.normalize("NFD", "주간 회의.wav"), "주간 회의"),
        ("a\nb\x1b[2J.wav", "a b [2J"),
        (os.fsdecode(b"caf\xe9s.wav"), "caf s"),
        ("pipe:0", "pipe:0"),
        ("a" * 250, "a" * 200),
        (" .wav", "Recording"),
    ],
)
def test_any_file_name_gives_a_title(gateway, recording, name, title):
    assert transcribe(recording.rename(recording.with_name(name))).exit_code == 0
    assert json.loads(gateway.bodies["create"])["title"] == title


@pytest.mark.parametrize("token", ["wrong", "", "비밀", "two\nlines"])
def test_a_bad_token_gets_one_line(gateway, recording, monkeypatch, token):
    monkeypatch.setenv("LASTWORD_TOKEN", token)
    assert "LASTWORD_TOKEN" in complaint(recording)


@pytest.mark.parametrize(
    "url", ["localhost:8700", "127.0.0.1", "http://", "http://127.0.0.1:x", "http://[::1]:99999"]
)
def test_a_malformed_url_gets_one_line(gateway, recording, monkeypatch, url):
    monkeypatch.setenv("LASTWORD_URL", url)
    assert "LASTWORD_URL is not a web address" in complaint(recording)


def test_an_unreachable_server_gets_one_line_with_no_secret(
    gateway, recording, monkeypatch, closed_url
):
    monkeypatch.setenv("LASTWORD_URL", closed_url.replace("//", "//me:hush@") + "/?token=hush")
    assert complaint(recording).startswith(f"lastword: Cannot reach {closed_url} (")


@pytest.mark.parametrize("status", [200, 301, 404, 500])
def test_some_other_server_gets_one_line(gateway, recording, status):
    gateway.script["create"] = [(status, b"<html>\n</html>")]
    assert gateway.url in complaint(recording)


def test_a_url_with_a_wrong_path_is_named_as_the_cause(gateway, recording):
    gateway.script["create"] = [(404, {"detail": "Not Found"})]
    assert "check LASTWORD_URL" in complaint(recording)


def test_a_proxy_does_not_capture_loopback(gateway, recording, monkeypatch, closed_url):
    for name in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, closed_url)
    assert transcribe(recording).exit_code == 0


def test_a_missing_certificate_file_gets_one_line(gateway, recording, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert "SSL_CERT_FILE" in complaint(recording)


@pytest.mark.parametrize("status", [409, 413, 422])
def test_a_refused_upload_leaves_no_meeting(gateway, recording, status):
    gateway.script["upload"] = [(status, {"detail": "Not this file."})]
    assert complaint(recording) == "lastword: Not this file."
    assert gateway.calls == ["create", "upload", "erase"]


def test_a_restart_or_an_outage_at_any_step_is_waited_out(gateway, recording):
    for call in ("create", "upload", "poll", "export"):
        gateway.script[call] = [(503, {"detail": "The database is away."}), None, (502, b"")]
    result = transcribe(recording)
    assert (result.exit_code, result.stdout_bytes) == (0, gateway.transcript)
    assert result.stderr.count("The database is away. Trying again.") == 1
    assert gateway.bodies["upload"] == recording.read_bytes()


def test_an_upload_whose_answer_was_lost_still_counts(gateway, recording):
    gateway.script["upload"] = [None, (409, {"detail": "The meeting has ended."})]
    assert transcribe(recording).exit_code == 0
    assert "erase" not in gateway.calls


def test_giving_up_on_a_server_says_where_the_meeting_is(gateway, recording, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE_S", 0)
    gateway.script["poll"] = [None]
    result = transcribe(recording)
    assert result.exit_code == 1
    assert f"{gateway.url}/meetings/m" in result.stderr
    assert "erase" not in gateway.calls


def test_ctrl_c_leaves_a_servers_meeting_running(gateway, recording):
    gateway.script["poll"] = [press_ctrl_c()]
    result = transcribe(recording)
    assert result.exit_code == 130
    assert f"{gateway.url}/meetings/m" in result.stderr
    assert "erase" not in gateway.calls


def test_ctrl_c_during_the_upload_leaves_no_meeting(gateway, recording):
    gateway.script["upload"] = [press_ctrl_c()]
    assert transcribe(recording).exit_code == 130
    assert gateway.calls[-1] == "erase"


def test_a_running_stack_is_used_even_while_it_starts(gateway, local, recording, monkeypatch):
    monkeypatch.setattr(stack, "running_stack", lambda _: local.address)
    gateway.script["create"] = [None]
    assert transcribe(recording).stdout_bytes == gateway.transcript
    assert local.steps == []


def test_a_job_starts_its_own_stack_and_shares_it_with_no_other(
    gateway, local, recording, tmp_path
):
    def another_job_arrives():
        try:
            FileLock(tmp_path / "data/transcribe.lock").acquire(blocking=False)
        except Timeout:
            local.steps.append("other waits")
        return {}

    gateway.script["poll"] = [another_job_arrives]
    assert transcribe(recording).stdout_bytes == gateway.transcript
    assert local.steps == ["model", "start", "ready", "other waits", "stop"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_job_with_its_own_stack_leaves_no_audio(
    gateway, local, recording, tmp_path, number
):
    gateway.script["poll"] = [press_ctrl_c(number), WORKING]
    assert transcribe(recording).exit_code == 130
    assert (gateway.calls[-1], local.steps[-1]) == ("erase", "stop")
    assert not (tmp_path / "data/audio/m").exists()


def test_audio_stays_and_is_reported_if_its_meeting_cannot_be_erased(
    gateway, local, recording, tmp_path
):
    gateway.script |= {"poll": [press_ctrl_c(), WORKING], "erase": [(500, b"")]}
    assert "may still hold audio" in transcribe(recording).stderr
    assert (tmp_path / "data/audio/m/upload").exists()


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles_do_not_wait_for_minutes(gateway, recording, format):
    gateway.script["poll"] = [{"state": "summarizing", "audio": "kept"}, {"state": "summarizing"}]
    result = transcribe(recording, "--format", format)
    assert (result.exit_code, result.stdout_bytes, result.stderr) == (0, gateway.transcript, "")
    assert gateway.calls.count("poll") == 2


def test_a_minutes_server_that_is_down_holds_back_no_transcript(gateway, recording):
    retrying = {"state": "summarizing"} | notice("minutes_retrying", "It is down.")
    gateway.script["poll"] = [retrying | {"audio": "kept"}, retrying]
    result = transcribe(recording)
    assert (result.exit_code, result.stdout_bytes) == (0, gateway.transcript)
    assert "minutes are missing" in result.stderr
    assert gateway.calls.count("poll") == 2


@pytest.mark.parametrize(("audio", "last_call"), [("deleted", "export"), ("kept", "erase")])
def test_ctrl_c_prints_a_complete_transcript(gateway, local, recording, audio, last_call):
    gateway.script["poll"] = [press_ctrl_c(), {"state": "summarizing", "audio": audio}]
    result = transcribe(recording)
    assert (result.exit_code, result.stdout_bytes) == (130, gateway.transcript)
    assert gateway.calls[-1] == last_call


def test_a_complete_transcript_that_cannot_be_fetched_is_not_erased(gateway, local, recording):
    gateway.script |= {"poll": [press_ctrl_c(), {"audio": "kept"}], "export": [(500, b"")]}
    assert "may still hold audio" in transcribe(recording).stderr
    assert "erase" not in gateway.calls
