"""Finds the diarizers' files: the user's own, or the hub's, downloaded once into the cache."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lastword.schemas.settings import Settings

SEGMENTATION_MODEL = "onnx-community/pyannote-segmentation-3.0"
DEFAULT_SPEAKER_MODEL = "hbredin/wespeaker-voxceleb-resnet34-LM"
HUB_TIMEOUT_S = 10


class SpeakerModelError(Exception):
    """A model cannot be used. The message is one line, with the cause and the fix."""


@dataclass(frozen=True)
class Source:
    """A model, named by a file, a folder or a hub id."""

    name: str
    cache_dir: Path
    fix: str
    choose: Callable[[Sequence[str]], str | None]
    """Given the files of a folder or a repository, the one to load."""
    needs_other_files: bool = False

    def find(self) -> Path | None:
        """The file to load, or None if it has yet to be downloaded. Never uses the network."""
        path = Path(self.name).expanduser()
        if path.is_file():
            return path
        if path.is_dir():
            return path / self._chosen(_files_in(path))
        if self.name.startswith(("/", ".", "~")) or self.name.endswith((".onnx", ".yaml")):
            raise self.error(f"{self.name} does not exist")
        cached = self.choose(_files_in(self._folder))
        return self._folder / cached if cached else None

    def fetch(self) -> Path:
        return self.find() or self._download()

    def error(self, cause: str) -> SpeakerModelError:
        return SpeakerModelError(f"{cause}: {self.fix}.")

    def load_error(self, error: Exception) -> SpeakerModelError:
        """Says why the model, or one that it refers to, could not be downloaded or read."""
        import httpx
        from huggingface_hub import errors

        if isinstance(error, errors.LocalEntryNotFoundError):  # It stands in for the real cause.
            error = error.__cause__ if isinstance(error.__cause__, Exception) else error
        match error:
            case errors.GatedRepoError():
                return SpeakerModelError(
                    f"{self.name} is gated: accept its conditions at "
                    f"https://huggingface.co/{error.repo_id or self.name} and set HF_TOKEN "
                    "to a token of that account."
                )
            case errors.RepositoryNotFoundError() | errors.HFValidationError():
                return self.error(f"{self.name} is not a file, a folder or a model on the hub")
            case errors.HfHubHTTPError():
                return self.error(f"The hub refused {self.name} ({error.response.status_code})")
            case httpx.HTTPError() | errors.OfflineModeIsEnabled():
                cause = f"Cannot reach the hub for {self.name} ({type(error).__name__})"
                return SpeakerModelError(f"{cause}: check the network, or {self.fix}.")
        detail = str(error).strip().partition("\n")[0] or type(error).__name__
        return self.error(f"Cannot load {self.name} ({detail})")

    @property
    def _folder(self) -> Path:
        return self.cache_dir / "models" / self.name.replace("/", "--")

    def _chosen(self, files: Sequence[str]) -> str:
        if chosen := self.choose(files):
            return chosen
        raise self.error(f"{self.name} holds no model of the right kind, or several")

    def _download(self) -> Path:
        import httpx
        import huggingface_hub as hub
        from huggingface_hub import errors

        try:
            listing = hub.model_info(self.name, timeout=HUB_TIMEOUT_S).siblings or []
            files = [file.rfilename for file in listing]
            chosen = self._chosen(files)
            others = [file for file in files if file != chosen and self.needs_other_files]
            print(f"Downloading {self.name}", file=sys.stderr)
            # Each file appears whole or not at all, so the last one vouches for the others.
            for file in (*others, chosen):
                hub.hf_hub_download(self.name, file, local_dir=self._folder)
        except (httpx.HTTPError, errors.HFValidationError, OSError) as error:
            raise self.load_error(error) from error
        return self._folder / chosen


def segmentation_source(settings: Settings) -> Source:
    fix = "set LASTWORD_DIARIZER=none to go without speakers"
    return Source(SEGMENTATION_MODEL, settings.cache_dir, fix, _named("onnx/model.onnx"))


def embedding_source(settings: Settings) -> Source:
    name = settings.speaker_model or DEFAULT_SPEAKER_MODEL
    fix = "set LASTWORD_SPEAKER_MODEL to a WeSpeaker .onnx file, its folder or its hub id"
    return Source(name, settings.cache_dir, fix, _only_onnx)


def pipeline_source(settings: Settings) -> Source:
    name = settings.diarizer_pipeline
    fix = "set LASTWORD_DIARIZER_PIPELINE to a pyannote pipeline's config.yaml, folder or hub id"
    return Source(name, settings.cache_dir, fix, _named("config.yaml"), needs_other_files=True)


def fetch_models(settings: Settings) -> None:
    """Makes the configured diarizer's files available. Uses the network only if one is missing."""
    for source in _sources(settings):
        source.fetch()


def _sources(settings: Settings) -> list[Source]:
    return {
        "live": [embedding_source(settings), segmentation_source(settings)],
        "pipeline": [pipeline_source(settings)],
        "pyannoteai": [],
        "none": [],
    }[settings.diarizer]


def _files_in(folder: Path) -> list[str]:
    paths = (*folder.glob("*"), *folder.glob("*/*"))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _named(name: str) -> Callable[[Sequence[str]], str | None]:
    return lambda files: name if name in files else None


def _only_onnx(files: Sequence[str]) -> str | None:
    models = [file for file in files if file.endswith(".onnx") and "/" not in file]
    return models[0] if len(models) == 1 else None
