"""A file that a command writes. It appears whole, and replaces another only when asked to."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from lastword.cli.errors import Problem
from lastword.cli.terminal import printable


@dataclass(frozen=True)
class Output:
    path: Path
    overwrite: bool

    def check(self) -> None:
        """Refuses before the work what would fail after it."""
        if os.path.lexists(self.path):
            if not self.overwrite:
                raise self._problem("it exists, and --overwrite was not given")
            if not self.path.is_file():
                raise self._problem("it is not a plain file")
        if not os.access(self.path.parent, os.W_OK | os.X_OK):
            raise self._problem("its folder is missing or read-only")

    def write(self, content: bytes) -> None:
        draft = self.path.with_name(f".lastword-{uuid4().hex}")
        try:
            try:
                with draft.open("xb") as file:
                    with suppress(FileNotFoundError):  # A file that was private stays so.
                        shutil.copymode(self.path, draft)
                    file.write(content)
                if not self.overwrite:
                    self.path.touch(exist_ok=False)  # It may have appeared since the check.
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise self._problem(error.strerror) from None

    def _problem(self, reason: str | None) -> Problem:
        return Problem(f"Cannot write {printable(self.path)}: {reason}.")
