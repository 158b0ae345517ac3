"""The one way in which a user's bytes are handed to FFmpeg's demuxers."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer


def open_sealed(
    file: BinaryIO,
    container_format: str | None = None,
    within: range | None = None,
    **options: str,
) -> InputContainer:
    """Open the file, or a range of its bytes, so that nothing in it makes FFmpeg read any other."""
    # Playlists open what they list through a protocol, be it file or http. There is none so named.
    options["protocol_whitelist"] = "none"
    cursor = _Cursor(file, within or range(_id3_bytes(file), file.seek(0, io.SEEK_END)))
    return av.open(cursor, "r", container_format, container_options=options)


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file. It has no name for FFmpeg to guess a format from."""

    def __init__(self, file: BinaryIO, within: range) -> None:
        self._file = file
        self._start = within.start
        self._size = len(within)
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = io.DEFAULT_BUFFER_SIZE) -> bytes:
        if self._at >= self._size:
            return b""
        self._file.seek(self._start + self._at)
        data = self._file.read(min(size, self._size - self._at))
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + (0, self._at, self._size)[whence]
        if at < 0:  # A damaged file asks for this. FFmpeg expects an error code.
            return -1
        self._at = at
        return at

    def tell(self) -> int:
        return self._at


def _id3_bytes(file: BinaryIO) -> int:
    """The size of a leading ID3 tag. FFmpeg cannot tell a format behind a megabyte of cover art."""
    file.seek(0)
    tag = file.read(10)
    if not tag.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
