"""Finds a run's header in its first chunks, or stands in for it once it is clearly lost."""

from collections.abc import Iterable

from lastword.audio.recording import Recording

_MAX_HEADER_BYTES = 64 * 1024
# Each new chunk asks again, so while more may come a run of garbage is not read to its end.
_MAX_EARLY_TRIES = 8
_GLANCE_PACKETS = 10  # Every window opens its run, and a sound header shows at once.


def open_recording(
    mime_type: str, chunks: Iterable[tuple[int, bytes]], *, final: bool
) -> Recording | None:
    """`chunks` are (number, bytes) in order, read only as needed. `final`: no more will come."""
    seen: list[bytes] = []
    unbroken, later_bytes, tries = True, 0, 0
    for expected, (seq, data) in enumerate(chunks):
        unbroken = unbroken and seq == expected
        if not final and (not unbroken or tries == _MAX_EARLY_TRIES):
            return None
        if not data:
            continue
        later_bytes += len(data) if seen else 0
        seen.append(data)
        if unbroken and not tries and (recording := Recording.open(mime_type, b"".join(seen))):
            return _checked(recording, mime_type, seen)
        if len(seen) > 2 and later_bytes > _MAX_HEADER_BYTES:
            if stand_in := Recording.without_header(mime_type, seen):
                return stand_in
            # The damage may reach further than the header.
            seen, later_bytes, tries = seen[-1:], 0, tries + 1
    return Recording.without_header(mime_type, seen) if final else None


def _checked(recording: Recording, mime_type: str, chunks: list[bytes]) -> Recording:
    """A damaged header can still parse, and then hide or move every packet of the run."""
    # Only Opus has one rate. For another codec a stand-in could be the one that is wrong.
    if not recording.codec.is_plain_opus:
        return recording
    if recording.fits(chunks, _GLANCE_PACKETS) or recording.fits(chunks):
        return recording
    return Recording.without_header(mime_type, chunks) or recording
