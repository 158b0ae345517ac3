"""`lastword transcribe` with several files, and with a vocabulary, against the stand-in."""

import json
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from tests.cli.commands import lastword, transcribe


@pytest.fixture
def folder(recording, tmp_path, monkeypatch):
    """`folder("a.wav", ...)` puts recordings in the working folder."""
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)

    def fill(*names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(recording, name)

    return fill


def test_a_folders_recordings_are_done_on_one_stack_and_bad_ones_stop_nothing(
    gateway, local, folder
):
    folder("1.wav", "3 refused.wav", "4.unusual", "day two/5.wav", "._1.wav")
    Path("2\x1b[2J.mp3").write_text("Not audio\n" * 100)
    Path("agenda.md").write_text("Agenda\n" * 100)
    gateway.script["upload"] = [{}, (422, {"detail": "Not this file."})]
    result = transcribe(".")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == ["1.txt", "4.txt", "day two/5.txt"]
    assert {Path(name).read_bytes() for name in result.stdout.splitlines()} == {gateway.transcript}
    bad, refused, total = result.stderr.splitlines()
    assert bad.startswith("lastword: 2 [2J.mp3: ")
    assert refused == "lastword: 3 refused.wav: Not this file."
    assert total == "lastword: 3 of 5 were transcribed."
    assert local.steps == ["model", "start", "ready", "stop"]


def test_transcripts_never_overwrite_each_other_or_a_recording(gateway, folder):
    names = ["a/talk.wav", "a/Talk.mp3", "b/talk.wav", "out/memo.txt", "memo.wav"]
    folder(*names)
    result = transcribe(*names, "./memo.wav", "--output", "out", "--overwrite")
    written = ["talk.wav.txt", "Talk.mp3.txt", "talk.wav.2.txt", "memo.txt.txt", "memo.wav.txt"]
    assert (result.exit_code, result.stdout.split()) == (0, [f"out/{name}" for name in written])
    assert Path("out/memo.txt").read_bytes() == Path("memo.wav").read_bytes()


def test_subfolders_are_mirrored_in_the_output_folder(gateway, folder):
    folder("in/monday/audio.m4a", "in/tuesday/audio.m4a")
    result = transcribe("in", "-o", "out", "--format", "srt")
    assert result.stdout.split() == ["out/monday/audio.srt", "out/tuesday/audio.srt"]


def test_a_file_that_exists_is_replaced_only_when_asked(gateway, folder):
    folder("a.wav", "b.wav")
    Path("a.txt").write_text("My notes")
    result = transcribe(".")
    assert (result.exit_code, result.stdout, gateway.calls.count("create")) == (1, "b.txt\n", 1)
    assert "--overwrite" in result.stderr
    assert Path("a.txt").read_text() == "My notes"
    assert transcribe(".", "--overwrite").exit_code == 0
    assert Path("a.txt").read_bytes() == gateway.transcript


def test_a_file_that_appears_during_the_work_is_kept(gateway, folder):
    folder("a.wav")
    gateway.script["poll"] = [lambda: Path("a.txt").write_text("My notes") and {}]
    result = transcribe(".")
    assert (result.exit_code, Path("a.txt").read_text()) == (1, "My notes")
    assert f"{gateway.url}/meetings/m" in result.stderr
    assert sorted(map(str, Path().iterdir())) == ["a.txt", "a.wav"]


def test_a_server_that_takes_no_file_is_not_asked_about_each(gateway, folder, monkeypatch):
    folder("a.wav", "b.wav")
    monkeypatch.setenv("LASTWORD_TOKEN", "wrong")
    assert (transcribe(".").exit_code, gateway.calls) == (1, ["create"])


TERMS = ["Soniox", "김민아", "Acme, Inc."]


@pytest.mark.parametrize(
    "content",
    [
        'Soniox\n김민아\n"Acme, Inc."'.encode(),
        ' Soniox \r\n\r\n김민아\xa0\r\n"Acme, Inc."\r\nSONIOX\r\n'.encode("utf-8-sig"),
        'Soniox\t김민아\r"Acme, Inc."\r'.encode("utf-16"),
        'Soniox, 김민아, "Acme, Inc."\n'.encode(),
        '"Soniox";;\n"김민아";;\n;;\n"Acme, Inc.";;\n'.encode(),
        unicodedata.normalize("NFD", 'Soniox\n김민아\n"Acme, Inc."').encode(),
    ],
)
def test_a_vocabulary_is_read_however_it_was_saved(gateway, recording, tmp_path, content):
    (path := tmp_path / "terms").write_bytes(content)
    assert transcribe(recording, "--vocabulary", path).exit_code == 0
    assert json.loads(gateway.bodies["create"])["vocabulary"] == TERMS


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("김민아".encode("cp949"), "UTF-8"),
        (b"{\\rtf1\\ansi Soniox}", "plain text"),
        (b"PK\x03\x04\x14\x00", "plain text"),
        (b"a" * 101, "over 100 characters"),
        ("\n".join(map(str, range(5001))).encode(), "at most 5,000 terms"),
        (b"\n" * 600_000, "at most 524,288 bytes"),
    ],
    ids=range(6),
)
def test_a_bad_vocabulary_gets_one_line_before_anything_starts(
    local, recording, tmp_path, content, reason
):
    (path := tmp_path / "terms").write_bytes(content)
    result = transcribe(recording, "--vocabulary", path)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, local.steps) == (1, [])
    assert reason in line


def test_a_command_that_only_reads_starts_only_a_gateway(gateway, local):
    assert lastword("export", "m").stdout_bytes == gateway.transcript
    assert local.steps == ["start", "only gateway", "stop"]


def test_a_replacement_whose_answer_was_lost_is_not_made_again(gateway):
    gateway.script["create"] = [(504, b"")]
    assert lastword("replace", "m", "Al", "Alan").exit_code == 1
    assert len(gateway.calls) == 1


def test_help_loads_no_heavy_library():
    code = "import sys, lastword.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"av", "docx", "fastapi", "httpx", "numpy", "psycopg", "pydantic"} & set(loaded)
