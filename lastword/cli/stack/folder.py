"""The data folder: its layout, its secrets, and the record of who is using it."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from lastword.cli.stack.errors import StackError
from lastword.cli.stack.identity import Identity
from lastword.schemas.settings import Settings


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)


class Announcement(BaseModel):
    """How other commands reach a stack. It counts only while its owner lives."""

    owner: Identity
    url: str
    token: str
    kafka_servers: str
    database_url: str
    kafka_prefix: str = ""


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.kafka = root / "kafka"
        self.postgres = root / "postgres"
        self.logs = root / "logs"
        self.run = root / "run"
        self._secrets = root / "secrets"
        self._announcement = self.run / "stack.json"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Makes the folder, and keeps other stacks out. The lock dies with this process."""
        for folder in (self.root, self.kafka, self.postgres, self.logs, self.run, self._secrets):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(self.run / "lock", thread_local=False).acquire(blocking=False)
        except Timeout:
            other = self.announcement()
            where = f" at {other.url} (process {other.owner.pid})" if other else ""
            raise StackError(
                f"Lastword is already running on {self.root}{where}. "
                "Use that one, stop it, or set LASTWORD_DATA_DIR to another folder."
            ) from None
        with lock:
            yield

    def secret_path(self, name: str) -> Path:
        return self._secrets / name

    def secret(self, name: str) -> str:
        """Made on first use, then kept."""
        path = self.secret_path(name)
        if not path.exists():
            write_private(path, secrets.token_hex(24))
        return path.read_text().strip()

    @contextmanager
    def announced(self, announcement: Announcement) -> Iterator[None]:
        write_private(self._announcement, announcement.model_dump_json())
        try:
            yield
        finally:
            self.withdraw_announcement()

    def withdraw_announcement(self) -> None:
        self._announcement.unlink(missing_ok=True)

    def announcement(self) -> Announcement | None:
        try:
            announcement = Announcement.model_validate_json(self._announcement.read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None
        return announcement if announcement.owner.process() else None


def running_stack(settings: Settings) -> Address | None:
    """This data folder's stack, if one is starting or running."""
    announcement = DataFolder(settings.data_dir).announcement()
    return Address(announcement.url, announcement.token) if announcement else None


def write_private(path: Path, text: str) -> None:
    """Writes a file that only its owner can read. A crash leaves it whole or unchanged."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A folder to fill, which gets its real name only once it is whole."""
    for abandoned in folder.parent.glob("draft-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=folder.parent))
    yield draft
    draft.rename(folder)
