"""Which Whisper writes the captions."""

import re
from pathlib import Path

from lastword.schemas.settings import Settings

DEFAULT_MODEL = "openai/whisper-base"
_NO_LARGER = re.compile(r"(?<![a-z])(tiny|base)(?![a-z])", re.IGNORECASE)


def caption_settings(settings: Settings) -> Settings:
    """One thread, on the CPU: a GPU has no priorities, so there a caption could delay a window."""
    recogniser = {"whisper_model": _name(settings), "whisper_device": "cpu", "whisper_threads": 1}
    return settings.model_copy(update=recogniser)


def _name(settings: Settings) -> str:
    if settings.caption_model:
        return settings.caption_model
    main = settings.whisper_model
    # An installation that keeps its model in a folder may have no way to download another.
    if main and (Path(main).expanduser().is_dir() or _NO_LARGER.search(Path(main).name)):
        return main
    return DEFAULT_MODEL


def explained(error: Exception) -> str:
    """The model's error, naming the setting that fixes it here."""
    return str(error).replace("LASTWORD_WHISPER_MODEL", "LASTWORD_CAPTION_MODEL")
