"""What every object store promises."""

from typing import BinaryIO, Protocol

# A purge goes round again only if something landed meanwhile, or a deletion was refused.
PURGE_ROUNDS = 5


class Missing(Exception):
    """The store is working, and has no such object."""


class Writer(Protocol):
    """One object, written piece by piece in constant memory. Nobody sees it before `commit`."""

    def write(self, data: bytes) -> None:
        """Raises Missing if it notices that the prefix has been purged."""

    def commit(self) -> None:
        """Makes the object durable and visible. Raises Missing if the prefix has been purged."""

    def abort(self) -> None:
        """Drops what is uncommitted, so it suits a `finally`. Never raises: `purge` mops up."""


class ObjectStore(Protocol):
    """Blocking and thread-safe. Keys look like `<meeting id>/0/000012-<sha>`.

    Any call raises Unavailable when the store cannot be used for now. An outage never looks like
    a missing object, an empty listing or the end of a file, each of which would cost words.
    """

    def prepare(self) -> None:
        """Creates the folder or checks the bucket. For set-up only: it could hide an outage."""

    def check(self) -> None:
        """Returns quickly if the store can be used."""

    def put(self, key: str, data: bytes) -> None:
        """Stores or replaces an object. It is atomic, and durable on return."""

    def writer(self, key: str) -> Writer: ...

    def get(self, key: str) -> bytes:
        """Raises Missing."""

    def open(self, key: str) -> BinaryIO:
        """A seekable view of an object, with no local copy. Raises Missing."""

    def keys(self, prefix: str) -> list[str]:
        """The committed objects whose keys start with `prefix`, sorted."""

    def folders(self) -> list[str]:
        """The top folders that hold anything, be it only an old version or an unfinished write."""

    def delete(self, key: str) -> None:
        """Removes every version of an object, if there is any."""

    def purge(self, prefix: str) -> None:
        """Removes everything under `<folder>/`, old versions and unfinished writes included.

        It returns only after a listing has come back empty.
        """


def checked_key(key: str) -> str:
    """Names that start with a dot would leave the store, or meet the folder store's own files."""
    if any(not name or name.startswith(".") for name in key.split("/")):
        raise ValueError(f"{key!r} is not an object key")
    return key


def checked_folder(prefix: str) -> str:
    """Without its slash a prefix would match other meetings, and an empty one all of them."""
    if not prefix.endswith("/"):
        raise ValueError(f"{prefix!r} does not end with a slash")
    checked_key(prefix[:-1])
    return prefix
