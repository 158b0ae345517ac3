"""Finds a run's header in its first chunks, or stands in for it once it is clearly lost."""

from collections.abc import Iterable

from lastword.audio.recording import Recording

_MAX_HEADER_BYTES = 64 * 1024


def open_recording(
    mime_type: str, chunks: Iterable[tuple[int, bytes]], *, final: bool
) -> Recording | None:
    """`chunks` are (number, bytes) in order, read only as needed. `final`: no more will come."""
    seen: list[bytes] = []
    unbroken = True
    for seq, data in chunks:
        unbroken = unbroken and seq == len(seen)
        if not unbroken and not final:
            return None
        seen.append(data)
        if unbroken and (recording := Recording.open(mime_type, b"".join(seen))):
            return recording
        if len(seen) > 2 and sum(map(len, seen[1:])) > _MAX_HEADER_BYTES:
            return Recording.without_header(mime_type, seen)
    return Recording.without_header(mime_type, seen) if final else None
