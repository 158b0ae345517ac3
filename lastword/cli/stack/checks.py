"""The checks behind `lastword doctor`."""

import difflib
import os
import shutil
from pathlib import Path

import httpx
from pydantic import SecretStr

from lastword.cli.settings_errors import settings_problems, variable
from lastword.cli.stack import outside_checks, programs
from lastword.cli.stack.errors import StackError
from lastword.cli.stack.findings import Finding, Findings
from lastword.cli.stack.folder import DataFolder
from lastword.cli.stack.jars import missing_jars, pinned_jars
from lastword.cli.stack.ports import Ports
from lastword.cli.stack.postgres import data_version
from lastword.cli.stack.services import unusable_services
from lastword.cli.stack.unprivileged import account_for
from lastword.processors.speakers.models import SpeakerModelError
from lastword.processors.speech.device import cuda_is_usable
from lastword.processors.speech.models import FIX, cached_model, model_name
from lastword.schemas.settings import Settings

MIN_FREE_BYTES = 2 * 1024**3


def examine() -> Findings:
    yield from _misspelt_variables()
    try:
        settings = Settings()
    except ValueError as error:
        if not (faults := settings_problems(error)):
            raise
        yield from (Finding("wrong", "Settings", fault) for fault in faults)
        return
    yield Finding("ok", "Settings", "valid")
    folders = [
        _folder("Data folder", settings.data_dir, "data_dir"),
        _folder("Cache", settings.cache_dir, "cache_dir"),
    ]
    yield from folders
    if any(finding.verdict == "wrong" for finding in folders):
        return  # Everything else looks inside them.
    if not settings.kafka_servers:
        yield _java(settings)
        yield _jars(settings)
    if not settings.database_url:
        yield _postgres(settings)
    if not settings.stt_url:
        yield from _device(settings)
        yield _model(settings)
    if settings.diarizer != "pyannoteai":
        yield _speakers(settings)
    yield from outside_checks.examine(settings)
    yield from _local_stack(settings)
    if settings.url:
        yield _server("Server", settings.url, settings.token, "Check LASTWORD_URL.")


def _misspelt_variables() -> Findings:
    known = [variable(field) for field in Settings.model_fields]
    for name in sorted(os.environ):
        if name.startswith(variable("")) and name.upper() not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.85)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            yield Finding("note", "Settings", f"{name} is not a setting, and is ignored.{hint}")


def _folder(subject: str, path: Path, field: str) -> Finding:
    existing = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    elsewhere = f"or set {variable(field)}."
    if not (existing.is_dir() and os.access(existing, os.R_OK | os.W_OK | os.X_OK)):
        text = f"{existing} is not a folder that you can write to. Make it one, {elsewhere}"
        return Finding("wrong", subject, text)
    free_bytes = shutil.disk_usage(existing).free
    room = f"{path} has {free_bytes / 1024**3:.1f} GB free"
    if free_bytes < MIN_FREE_BYTES:
        text = f"{room}. Make room for {MIN_FREE_BYTES // 1024**3} GB, {elsewhere}"
        return Finding("wrong", subject, text)
    return Finding("ok", subject, room)


def _to_fetch(subject: str, what_is_missing: str) -> Finding:
    return Finding("note", subject, f"{what_is_missing}; `lastword up` will download it.")


def _java(settings: Settings) -> Finding:
    if java := programs.find_java(settings.cache_dir):
        return Finding("ok", "Java", str(java))
    return _to_fetch("Java", f"Version {programs.OLDEST_JAVA} or later is not installed")


def _jars(settings: Settings) -> Finding:
    if missing := missing_jars(pinned_jars(), settings.cache_dir):
        return _to_fetch("Kafka", f"Not whole in the cache (jars to fetch: {len(missing)})")
    return Finding("ok", "Kafka", "every jar has its pinned SHA-256")


def _postgres(settings: Settings) -> Finding:
    try:
        version = data_version(DataFolder(settings.data_dir))
        if folder := programs.find_postgres(settings.cache_dir, version):
            account_for(folder / "postgres")
            return Finding("ok", "PostgreSQL", str(folder))
    except (StackError, OSError) as error:
        return Finding("wrong", "PostgreSQL", str(error))
    wanted = f"{version}, which made this data," if version else f"{programs.OLDEST_POSTGRES}+"
    return _to_fetch("PostgreSQL", f"Version {wanted} is not installed")


def _model(settings: Settings) -> Finding:
    name = model_name(settings)
    if cached_model(settings):
        return Finding("ok", "Model", name)
    if Path(name).expanduser().joinpath("config.json").is_file():
        return Finding("note", "Model", f"`lastword up` will convert {name}.")
    import huggingface_hub

    try:
        huggingface_hub.list_repo_files(name)
    except (ValueError, OSError, httpx.HTTPError):
        text = f"{name} is not a model's folder, and the hub does not give it: check the network"
        return Finding("wrong", "Model", f"{text}, or {FIX}.")
    return _to_fetch("Model", f"{name} is not in the cache")


def _device(settings: Settings) -> Findings:
    if settings.whisper_device == "cuda" and not cuda_is_usable():
        fix = "install the NVIDIA driver and cuBLAS 12, or unset LASTWORD_WHISPER_DEVICE"
        yield Finding("wrong", "Device", f"No GPU is usable: {fix}.")


def _speakers(settings: Settings) -> Finding:
    """Their models are small, and only loading them shows that they will do."""
    from lastword.processors.speakers.live import LiveDiarizer
    from lastword.processors.speakers.pipeline import PipelineDiarizer

    if settings.diarizer == "none":
        return Finding("note", "Speakers", "Turned off by LASTWORD_DIARIZER=none.")
    try:
        (LiveDiarizer if settings.diarizer == "live" else PipelineDiarizer)(settings)
    except SpeakerModelError as error:
        return Finding("wrong", "Speakers", str(error))
    return Finding("ok", "Speakers", f"the {settings.diarizer} diarizer loads its models")


def _local_stack(settings: Settings) -> Findings:
    folder = DataFolder(settings.data_dir)
    if running := folder.announcement():
        yield _server("Stack", running.url, SecretStr(running.token), f"See {folder.logs}.")
        addresses = {
            "kafka_servers": running.kafka_servers,
            "database_url": SecretStr(running.database_url),
        }
        settings = settings.model_copy(update=addresses)
    else:
        yield Finding("note", "Stack", "Not running; `lastword up` starts it.")
        try:
            with Ports(settings.cache_dir) as ports:
                ports.for_gateway(settings)
        except StackError as error:
            yield Finding("wrong", "Port", str(error))
    yield from (Finding("wrong", "Services", line) for line in unusable_services(settings))


def _server(subject: str, url: str, token: SecretStr | None, fix: str) -> Finding:
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    no_proxy = dict.fromkeys(("all://127.0.0.1", "all://localhost"))
    try:
        with httpx.Client(base_url=url, headers=headers, mounts=no_proxy, timeout=10) as client:
            ready, meetings = client.get("/readyz"), client.get("/api/meetings")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return Finding("wrong", subject, f"{url} does not answer ({error}). {fix}")
    if meetings.status_code == httpx.codes.UNAUTHORIZED:
        return Finding("wrong", subject, f"{url} refuses the token. Set LASTWORD_TOKEN to its own.")
    if not ready.is_success:
        reason = " ".join(ready.text.split())[:300]
        return Finding("wrong", subject, f"{url} is not ready ({reason}). {fix}")
    return Finding("ok", subject, f"ready at {url}")
