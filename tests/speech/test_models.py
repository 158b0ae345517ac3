import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import huggingface_hub
import pytest

from lastword.processors.speech import models
from lastword.processors.speech.models import ModelError, cached_model, fetch_model, model_name
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings


@pytest.fixture
def using(tmp_path):
    return lambda name: Settings(
        whisper_model=str(name), whisper_device="cpu", cache_dir=tmp_path / "cache"
    )


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the hub, with a CTranslate2 model that also has other weights."""

    class Hub:
        files = ("config.json", "model.bin", "model.safetensors", "onnx/config.json", "README.md")
        fails_at = None

        def __init__(self):
            self.downloads = []

        def download(self, name, file, local_dir):
            if file == self.fails_at:
                raise httpx.ConnectError("down")
            self.downloads.append(file)
            local_dir.mkdir(exist_ok=True)
            (local_dir / file).touch()

    hub = Hub()
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda name: hub.files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    return hub


@pytest.mark.parametrize(
    ("device", "name"), [("cpu", "openai/whisper-small"), ("cuda", "openai/whisper-large-v3-turbo")]
)
def test_the_default_model_follows_the_device(device, name):
    assert model_name(Settings(whisper_model=None, whisper_device=device)) == name


def test_only_the_needed_files_are_downloaded_and_only_once(using, hub):
    settings = using("some/model")
    assert cached_model(settings) is None
    with ThreadPoolExecutor() as pool:
        folders = set(pool.map(fetch_model, [settings] * 4))
    assert folders == {cached_model(settings)}
    assert hub.downloads == ["config.json", "model.bin"]


def test_a_broken_download_leaves_no_model_and_can_be_repeated(using, hub):
    hub.files, hub.fails_at = ("model.bin", "config.json"), "config.json"
    with pytest.raises(ModelError, match="network"):
        fetch_model(using("some/model"))
    assert cached_model(using("some/model")) is None
    hub.fails_at = None
    assert (fetch_model(using("some/model")) / "config.json").exists()


def test_a_missing_folder_is_named_in_one_line(using, tmp_path):
    with pytest.raises(ModelError, match=r"^[^\n]*neither a folder nor[^\n]*$"):
        fetch_model(using(tmp_path / "missing"))


def test_a_folder_with_no_model_is_named_in_one_line(using, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match=r"^Cannot convert [^\n]*LASTWORD_WHISPER_MODEL[^\n]*$"):
        fetch_model(using(tmp_path / "empty"))
    assert cached_model(using(tmp_path / "empty")) is None


def test_a_damaged_model_is_named_in_one_line(using, tmp_path):
    (tmp_path / "model.bin").write_bytes(b"")
    with pytest.raises(ModelError, match=r"^Cannot load [^\n]*$"):
        Whisper(using(tmp_path))


def test_a_transformers_folder_is_converted_once(using, tmp_path, monkeypatch):
    folder = huggingface_hub.snapshot_download(
        "openai/whisper-tiny", allow_patterns=["*.json", "*.txt", "model.safetensors"]
    )
    converted = fetch_model(using(folder))
    monkeypatch.delattr(models, "_convert")
    assert fetch_model(using(folder)) == converted == fetch_model(using(converted))
    Whisper(using(converted)).check()


def test_recognising_never_imports_torch(whisper):
    program = """
import sys
from lastword.processors.speech.whisper import Settings, Whisper
Whisper(Settings(whisper_model="openai/whisper-base", whisper_device="cpu")).check()
assert not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
