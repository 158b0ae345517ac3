"""What the command line says when something is wrong."""

import shutil
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lastword.cli.main import app
from lastword.cli.stack import checks
from lastword.cli.up import check_speaker_models
from lastword.schemas.settings import Settings
from tests.chat_server import ChatServer


def lastword(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.fixture(autouse=True)
def model(environment, tmp_path):
    """A folder that passes for a model, so that doctor has no reason to ask the hub."""
    (tmp_path / "model.bin").touch()
    environment(whisper_model=tmp_path)


@pytest.fixture
def dead_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def wrongs():
    result = lastword("doctor")
    lines = [line for line in result.stdout.splitlines() if line.startswith("wrong")]
    assert result.exit_code == (1 if lines else 0)
    return lines


def test_help_loads_no_heavy_library():
    script = "import sys, lastword.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"httpx", "psycopg", "numpy", "av", "faust", "fastapi"} & set(loaded)


@pytest.mark.parametrize("command", [["up"], ["run", "gateway"]])
@pytest.mark.parametrize(("name", "value"), [("window_s", "soon"), ("window_retry_s", "15 30")])
def test_an_invalid_setting_is_one_line_that_names_its_variable(environment, command, name, value):
    environment(**{name: value})
    result = lastword(*command)
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert line.startswith(f"lastword: LASTWORD_{name.upper()} is invalid")


@pytest.mark.parametrize("role", ["worker", "worker gateway", "worker minutes uploads", "other"])
def test_an_unknown_role_is_answered_with_the_roles(role):
    result = lastword("run", *role.split())
    assert result.exit_code == 1
    assert "gateway, stream, or worker followed by one of: recogniser" in result.stderr


def test_setup_does_not_wait_for_servers_that_nobody_named():
    result = lastword("setup", "--wait", "300")
    assert result.exit_code == 1
    assert "LASTWORD_KAFKA_SERVERS" in result.stderr


def test_up_on_a_file_says_which_setting_to_change(environment, tmp_path):
    environment(data_dir=tmp_path / "model.bin")
    result = lastword("up")
    assert result.exit_code == 1
    assert "LASTWORD_DATA_DIR" in result.stderr.splitlines()[-1]


def test_downloads_still_to_come_are_not_faults(environment, tmp_path):
    environment(cache_dir=tmp_path / "empty")
    assert wrongs() == []
    assert "`lastword up` will download" in lastword("doctor").stdout


def test_doctor_names_every_invalid_setting(environment):
    environment(window_s=0, port="eighty")
    assert [line.split()[2] for line in wrongs()] == ["LASTWORD_PORT", "LASTWORD_WINDOW_S"]


def test_doctor_notices_a_misspelt_variable(environment):
    environment(wisper_model="openai/whisper-base")
    assert "Did you mean LASTWORD_WHISPER_MODEL?" in lastword("doctor").stdout


def test_doctor_notices_a_full_disk(monkeypatch):
    full = shutil.disk_usage("/")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    assert "Make room" in wrongs()[0]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("data_dir", "{tmp_path}/model.bin/data"),
        ("whisper_model", "{tmp_path}/missing"),
        ("url", "http://127.0.0.1:{dead_port}"),
        ("llm_url", "http://127.0.0.1:{dead_port}/v1"),
        ("llm_url", "http://127.0.0.1:port/v1"),
        ("llm_url", "http://user:hunter2@127.0.0.1:99999/v1"),
        ("llm_url", "http://[::1/v1"),
        ("kafka_servers", "127.0.0.1:{dead_port}"),
        ("database_url", "postgresql://user:hunter2@127.0.0.1:{dead_port}/db"),
    ],
)
def test_doctor_names_the_one_setting_at_fault(environment, tmp_path, dead_port, name, value):
    environment(**{name: value.format(tmp_path=tmp_path, dead_port=dead_port)})
    [line] = wrongs()
    assert f"LASTWORD_{name.upper()}" in line
    assert "hunter2" not in line


def test_a_speaker_model_that_is_not_one_is_reported_by_doctor_and_up(
    environment, tmp_path, capsys
):
    (tmp_path / "notes.onnx").write_text("Not a model.")
    environment(diarizer="live", speaker_model=tmp_path / "notes.onnx")
    [line] = wrongs()
    assert "LASTWORD_SPEAKER_MODEL" in line
    check_speaker_models(Settings())
    assert "LASTWORD_SPEAKER_MODEL" in capsys.readouterr().err


def test_doctor_notices_that_there_is_no_gpu(environment, monkeypatch):
    monkeypatch.setattr(checks, "cuda_is_usable", lambda: False)
    environment(whisper_device="cuda")
    [line] = wrongs()
    assert "LASTWORD_WHISPER_DEVICE" in line


def test_doctor_asks_the_minutes_server_for_its_models_and_nothing_more(environment):
    with ChatServer() as server:
        environment(llm_url=server.url)
        assert "127.0.0.1, which answers" in lastword("doctor").stdout
    assert not server.requests
