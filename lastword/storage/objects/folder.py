"""The object store as a private folder.

No lock is shared, since the gateway and the workers are separate processes. Instead, a folder is
only ever removed when empty, a write in progress keeps a temporary file in its folder, and whoever
finds a folder gone starts again.
"""

import errno
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable
from lastword.storage.objects.reader import RangeReader
from lastword.storage.objects.store import PURGE_ROUNDS, Missing, checked_folder, checked_key

# An unmounted volume leaves an empty folder behind, and only this mark tells it from an empty
# store. The mark is a folder itself, so that every file in the store is audio.
MARK = ".lastword"
PRIVATE = 0o700
RACE_ROUNDS = 50
NO_SUCH_FILE = (FileNotFoundError, IsADirectoryError, NotADirectoryError)


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def prepare(self) -> None:
        with outages(self.root):
            self.root.parent.mkdir(PRIVATE, parents=True, exist_ok=True)
            for folder in (self.root, self.root / MARK):
                folder.mkdir(PRIVATE, exist_ok=True)
                sync_folder(folder.parent)
        self.check()

    def check(self) -> None:
        with outages(self.root):
            (self.root / MARK).stat()
            if not os.access(self.root, os.R_OK | os.W_OK):
                raise PermissionError(errno.EACCES, "it is not writable")

    def put(self, key: str, data: bytes) -> None:
        for _ in range(RACE_ROUNDS):
            writer = self.writer(key)
            try:
                writer.write(data)
                return writer.commit()
            except Missing:
                continue  # A purge took the temporary file, so this put comes after it, as on S3.
            finally:
                writer.abort()
        raise busy(self.root)

    def writer(self, key: str) -> "FolderWriter":
        return FolderWriter(self, key)

    def get(self, key: str) -> bytes:
        with outages(self.root), self.missing(key):
            return (self.root / checked_key(key)).read_bytes()

    def open(self, key: str) -> BinaryIO:
        with outages(self.root), self.missing(key):
            file = (self.root / checked_key(key)).open("rb", buffering=0)
            size = os.fstat(file.fileno()).st_size

        def read_range(start: int, length: int) -> bytes:
            with outages(self.root):
                return os.pread(file.fileno(), length, start)

        return io.BufferedReader(RangeReader(size, read_range, file.close))

    def keys(self, prefix: str) -> list[str]:
        folder = prefix.rpartition("/")[0]
        with outages(self.root):
            keys = [
                "/".join([*above, name])
                for parent, names in walk(self.root / (folder and checked_key(folder)))
                for above in [parent.relative_to(self.root).parts]
                for name in names
                if not name.startswith(".")
            ]
        self.check()
        return sorted(key for key in keys if key.startswith(prefix))

    def folders(self) -> list[str]:
        with outages(self.root), os.scandir(self.root) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        self.check()
        return sorted(name for name in names if not name.startswith("."))

    def delete(self, key: str) -> None:
        with outages(self.root):
            self.remove(self.root / checked_key(key))
        self.check()

    def purge(self, prefix: str) -> None:
        top = self.root / checked_folder(prefix)
        with outages(self.root):
            for _ in range(PURGE_ROUNDS):
                for folder, names in walk(top):
                    for name in names:
                        (folder / name).unlink(missing_ok=True)
                    self.prune(folder)
                if not top.exists():
                    return self.check()
        raise busy(self.root)

    def remove(self, file: Path) -> None:
        with suppress(*NO_SUCH_FILE):
            file.unlink()
        self.prune(file.parent)

    def prune(self, folder: Path) -> None:
        """Removes a folder and its parents while they are empty, and makes that durable."""
        for candidate in self.folders_up_from(folder):
            try:
                candidate.rmdir()
            except FileNotFoundError:
                continue
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
                return sync_folder(candidate)
        return sync_folder(self.root)

    def folders_up_from(self, folder: Path) -> list[Path]:
        """A folder and its parents, short of the root."""
        depth = len(folder.relative_to(self.root).parts)
        return [folder, *folder.parents][:depth]

    @contextmanager
    def missing(self, key: str) -> Iterator[None]:
        """A file that is not there is Missing only if the store itself is."""
        try:
            yield
        except NO_SUCH_FILE:
            self.check()
            raise Missing(key) from None


class FolderWriter:
    def __init__(self, store: FolderStore, key: str) -> None:
        self._store = store
        self._key = key
        self._path = store.root / checked_key(key)
        self._folders = store.folders_up_from(self._path.parent)
        try:
            with outages(store.root):
                descriptor, name = self._create()
        except Unavailable:
            with suppress(OSError):
                store.prune(self._path.parent)
            raise
        self._file = os.fdopen(descriptor, "wb")
        self._temporary: Path | None = Path(name)

    def _create(self) -> tuple[int, str]:
        for _ in range(RACE_ROUNDS):
            self._store.check()
            with suppress(FileNotFoundError):  # Somebody pruned a folder that was still empty.
                for folder in [] if self._path.parent.is_dir() else reversed(self._folders):
                    with suppress(FileExistsError):
                        folder.mkdir(PRIVATE)
                return tempfile.mkstemp(prefix=".", suffix=".part", dir=self._path.parent)
        raise busy(self._store.root)

    def write(self, data: bytes) -> None:
        with outages(self._store.root):
            # A purged file has no name, but keeps its audio on disk for as long as it is open.
            if os.fstat(self._file.fileno()).st_nlink == 0:
                self._store.check()
                raise Missing(self._key)
            self._file.write(data)

    def commit(self) -> None:
        assert self._temporary, "the writer is finished"
        with outages(self._store.root):
            self._file.flush()
            os.fsync(self._file.fileno())
            self._file.close()
            with self._store.missing(self._key):
                # The first file makes its folder durable before it shows, so later ones need not.
                if not holds_an_object(self._path.parent):
                    for folder in self._folders:
                        sync_folder(folder.parent)
                self._temporary.replace(self._path)
            self._temporary = None
            sync_folder(self._path.parent)
        self._store.check()

    def abort(self) -> None:
        with suppress(OSError):
            self._file.close()
        if self._temporary:
            with suppress(OSError):
                self._store.remove(self._temporary)
            self._temporary = None


@contextmanager
def outages(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable(Service.DISK_SPACE, f"The disk that holds {root} is full.") from error
        gone = isinstance(error, FileNotFoundError)
        reason = "it is gone or not mounted" if gone else error.strerror
        message = f"The audio folder {root} cannot be used: {reason}."
        raise Unavailable(Service.OBJECT_STORE, message) from error


def busy(root: Path) -> Unavailable:
    return Unavailable(Service.OBJECT_STORE, f"Writing and deleting keep colliding in {root}.")


def holds_an_object(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        return any(entry.is_file() and not entry.name.startswith(".") for entry in entries)


def sync_folder(folder: Path) -> None:
    with suppress(FileNotFoundError):  # Pruned meanwhile: nothing in it is left to keep.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def walk(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder and its files, deepest first. os.walk alone would skip an unreadable one."""

    def unless_pruned(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, _, names in os.walk(top, topdown=False, onerror=unless_pruned):
        yield Path(folder), names
