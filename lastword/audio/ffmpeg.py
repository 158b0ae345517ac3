"""The one way in which a user's bytes are handed to FFmpeg's demuxers."""

import io
from typing import BinaryIO

import av
from av.container import InputContainer


def open_sealed(
    file: BinaryIO, container_format: str | None = None, **options: str
) -> InputContainer:
    """Open the file so that nothing in it can make FFmpeg read any other."""
    # Playlists open what they list through a protocol, be it file or http. There is none so named.
    options["protocol_whitelist"] = "none"
    return av.open(_Cursor(file), "r", container_format, container_options=options)


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file. It has no name for FFmpeg to guess a format from."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._start = _id3_bytes(file)
        self._size = max(0, file.seek(0, io.SEEK_END) - self._start)
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if self._at >= self._size:
            return b""
        self._file.seek(self._start + self._at)
        data = self._file.read(size)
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
