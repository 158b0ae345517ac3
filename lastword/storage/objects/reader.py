"""A seekable file over anything that can read a range of bytes."""

import io
from collections.abc import Callable
from typing import Any

from lastword.schemas.vocabulary import Service
from lastword.storage.errors import Unavailable


class RangeReader(io.RawIOBase):
    """It knows the object's size, so a read that comes back empty cannot pass for the end."""

    def __init__(
        self,
        size: int,
        read_range: Callable[[int, int], bytes],
        release: Callable[[], None] = lambda: None,
    ) -> None:
        self._size = size
        self._read_range = read_range
        self._release = release
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError("cannot seek before the start")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        if length <= 0:
            return 0
        data = self._read_range(self._position, length)
        if not data:
            raise Unavailable(Service.OBJECT_STORE, "The object store cut a read short.")
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        # The default reads 8 KB at a time, and each read may be a request.
        data = bytearray(max(self._size - self._position, 0))
        rest = memoryview(data)
        while rest:
            rest = rest[self.readinto(rest) :]
        return bytes(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._release()
