"""Where each of several transcripts goes."""

import os
import unicodedata
from collections import Counter
from itertools import chain, count
from pathlib import Path


def transcript_paths(places: dict[Path, Path], suffix: str) -> dict[Path, Path]:
    """`places` gives each recording's folder for it. No two are alike, and none is a recording.

    talk.mp3 gives talk.txt; beside talk.wav, talk.mp3.txt; after another talk.mp3, talk.mp3.2.txt.
    """
    plain = {path: folder / f"{path.stem}{suffix}" for path, folder in places.items()}
    wanted, taken = Counter(map(_identity, plain.values())), set(map(_identity, places))
    paths = {}
    for path, folder in places.items():
        choices = chain(
            [plain[path]] if wanted[_identity(plain[path])] == 1 else [],
            [folder / f"{path.name}{suffix}"],
            (folder / f"{path.name}.{number}{suffix}" for number in count(2)),
        )
        paths[path] = next(choice for choice in choices if _identity(choice) not in taken)
        taken.add(_identity(paths[path]))
    return paths


def _identity(path: Path) -> str:
    """As on the least discerning of file systems."""
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
