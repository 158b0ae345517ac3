"""Finds Whisper's weights: downloaded and converted once, then read from the cache."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from lastword.processors.speech.device import device
from lastword.schemas.settings import Settings

DEFAULT_MODELS = {"cpu": "openai/whisper-small", "cuda": "openai/whisper-large-v3-turbo"}
# A repository often holds the same weights several times. The first of these that it has is taken.
WEIGHTS = (
    "model.bin",
    "model.safetensors",
    "model-*-of-*.safetensors",
    "pytorch_model.bin",
    "pytorch_model-*-of-*.bin",
)
FIX = "set LASTWORD_WHISPER_MODEL to the hub id or the folder of a Whisper model"


class ModelError(Exception):
    """The model cannot be used. The message is one line, with the cause and the fix."""


def model_name(settings: Settings) -> str:
    return settings.whisper_model or DEFAULT_MODELS[device(settings)]


def cached_model(settings: Settings) -> Path | None:
    """The model's folder in CTranslate2 format, if it is ready. Never uses the network."""
    folder = _model_folder(settings)
    return folder if _is_converted(folder) else None


def fetch_model(settings: Settings) -> Path:
    """The model's folder in CTranslate2 format, downloading and converting it if need be."""
    name, folder = model_name(settings), _model_folder(settings)
    if _is_converted(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not _is_converted(folder):
                _install(name, folder)
    except OSError as error:
        raise ModelError(
            f"Cannot store {name} in {folder.parent} ({error.strerror}): "
            "make room there, or set LASTWORD_CACHE_DIR."
        ) from error
    return folder


def _is_converted(folder: Path) -> bool:
    return (folder / "model.bin").is_file()


def _model_folder(settings: Settings) -> Path:
    identity = model_name(settings)
    source = Path(identity).expanduser()
    if _is_converted(source):
        return source
    if source.is_dir():  # New weights in the same folder need a new conversion.
        files = sorted(path for path in source.resolve().iterdir() if path.is_file())
        identity = repr([(str(path), path.stat().st_mtime_ns) for path in files])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    return settings.cache_dir / "models" / f"{source.name}-{digest}"


def _install(name: str, folder: Path) -> None:
    """Work beside `folder` and rename at the end, so that a kill leaves no half model."""
    download, converted = Path(f"{folder}.download"), Path(f"{folder}.converted")
    source = Path(name).expanduser()
    if not source.is_dir():
        source = _download(name, download)
    if not _is_converted(source):
        source = _convert(name, source, converted)
    shutil.rmtree(folder, ignore_errors=True)
    source.rename(folder)
    shutil.rmtree(download, ignore_errors=True)


def _download(name: str, into: Path) -> Path:
    import httpx
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        files = [Path(file) for file in hub.list_repo_files(name)]
        weights = next((kind for kind in WEIGHTS if any(file.match(kind) for file in files)), None)
        if weights is None:
            raise ModelError(f"{name} has no CTranslate2 or Transformers weights: {FIX}.")
        print(f"Downloading {name}", file=sys.stderr)
        for file in files:
            if len(file.parts) == 1 and (file.match(weights) or file.suffix in (".json", ".txt")):
                hub.hf_hub_download(name, file.name, local_dir=into)
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise ModelError(f"{name} is neither a folder nor a model on the hub: {FIX}.") from error
    except (httpx.HTTPError, errors.EntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        raise ModelError(
            f"Cannot download {name} ({type(error).__name__}): "
            "check the name and the network, or set LASTWORD_WHISPER_MODEL to a folder."
        ) from error
    return into


def _convert(name: str, source: Path, into: Path) -> Path:
    print(f"Converting {name}; this happens once", file=sys.stderr)
    # Another process does it, so that torch and its memory never enter this one.
    command = [sys.executable, "-m", "lastword.processors.speech.convert", source, into]
    result = subprocess.run([str(part) for part in command], capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
        raise ModelError(f"Cannot convert {name} ({cause}): {FIX}.")
    return into
