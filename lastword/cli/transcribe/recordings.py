"""Finding the recordings that were named, and refusing bad ones early."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lastword.audio import BadAudio, check_upload
from lastword.cli.errors import Problem
from lastword.cli.terminal import printable
from lastword.schemas.settings import Settings

# In a folder, a file so named is meant to be a recording, and is reported if it is none.
_SUFFIXES = """.3gp .aac .aif .aiff .amr .avi .caf .flac .m4a .m4v .mka .mkv .mov .mp3 .mp4
               .mpeg .mpg .oga .ogg .opus .wav .webm .wma .wmv"""

is_folder = os.path.isdir  # Path.is_dir raises for a path that may not be read.


def recordings_in(folder: Path, settings: Settings) -> list[Path]:
    """By name, with those of its subfolders. Hidden files, notes and slides are passed over."""
    found = []
    try:
        for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
            if is_folder(path):
                found += [] if path.is_symlink() else recordings_in(path, settings)
            elif path.suffix.lower() in _SUFFIXES.split():
                found.append(path)
            else:
                with suppress(Problem), checked(path, settings):
                    found.append(path)
    except OSError:
        return [folder]  # To be reported in its turn.
    return found


@contextmanager
def checked(path: Path, settings: Settings) -> Iterator[BinaryIO]:
    """Refuses a bad file at once, rather than after a stack's start or a long upload."""
    with ExitStack() as cleanup:
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                raise BadAudio("No recording can be read in this folder.")
            if not stat.S_ISREG(status.st_mode):
                raise BadAudio("This is a pipe or a device. Save the recording to a file first.")
            if status.st_size > settings.max_upload_bytes:
                raise BadAudio(
                    f"The file has {status.st_size:,} bytes, and the limit is "
                    f"{settings.max_upload_bytes:,} (LASTWORD_MAX_UPLOAD_BYTES)."
                )
            recording = cleanup.enter_context(path.open("rb"))
            check_upload(recording, round(settings.max_meeting_s * 1000))
        except OSError as error:
            raise Problem(f"{printable(path)}: {error.strerror}.") from None
        except BadAudio as error:
            raise Problem(f"{printable(path)}: {error}") from None
        yield recording
