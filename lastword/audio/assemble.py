"""Join a meeting's runs into one Ogg/Opus file, each at a known offset."""

import statistics
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby

from lastword.audio.codec import Codec
from lastword.audio.opus import DELAY_MS, OggWriter, encoded
from lastword.audio.recording import Recording, frames_of
from lastword.audio.terms import Loss, Packet
from lastword.audio.timeline import Timed, lay_out
from lastword.audio.timestamps import (
    Series,
    in_series,
    lost_end_ms,
    mended_lazily,
    with_jumps_closed,
)

Chunks = Iterable[tuple[int, bytes]]

# Decoding is itself up to JITTER_MS off the timestamps. Together they stay within 20 ms.
_MAX_LAG_MS = 12
_MAX_RUN_SILENCE_MS = 24 * 3_600_000  # More comes from a damaged timestamp, not a sleeping laptop.
_SAMPLED_PACKETS = 3000  # For the bit rate, should the run end in unreadable bytes.


def assemble(
    runs: Iterable[tuple[Recording | None, Chunks]], write: Callable[[bytes], None]
) -> list[int]:
    """Pass the file to `write` piece by piece, and return each run's offset in it, in ms.

    A run is its recording, or None if it is unreadable, and its (number, bytes) chunks in order.
    Audio lost inside it becomes silence, so what `Recording.decode` puts at a position lies at
    that position plus the offset. Memory does not grow with the length.
    """
    file = OggWriter(write)
    offsets_ms = []
    for recording, chunks in runs:
        offsets_ms.append(round(file.end_ms + DELAY_MS))
        if recording:
            _add_run(file, offsets_ms[-1], recording, chunks)
    file.finish()
    return offsets_ms


def _add_run(file: OggWriter, offset_ms: int, recording: Recording, chunks: Chunks) -> None:
    latest: deque[Packet | Loss] = deque(maxlen=_SAMPLED_PACKETS)

    def read() -> Iterator[Packet | Loss]:
        for item in mended_lazily(recording.packets(chunks)):
            latest.append(item)
            yield item

    seconds = _seconds(_as_opus(recording.codec, read()))
    for second in with_jumps_closed(seconds, 0, _MAX_RUN_SILENCE_MS):
        _add_in_step(file, offset_ms + _steady_start_ms(second.packets), second.packets)
    file.add_silence(file.end_ms + lost_end_ms(latest, in_series(latest)))


def _as_opus(codec: Codec, items: Iterable[Packet | Loss]) -> Iterator[Packet | Loss]:
    decoder = codec.decoder()
    heard = (
        (item, frame)
        for item in items
        for frame in (frames_of(decoder, item) if isinstance(item, Packet) else [item])
    )
    if not codec.is_plain_opus:
        return encoded(lay_out(frame for _, frame in heard))
    # A player would skip a packet that does not decode, and so move all that follows.
    return (item if isinstance(frame, Timed) else frame for item, frame in heard)


def _seconds(items: Iterable[Packet | Loss]) -> Iterator[Series]:
    """Series that end on the run's whole seconds, which is where decoding corrects drift."""
    for _, second in groupby(items, lambda i: isinstance(i, Packet) and (i.start_ms // 1000,)):
        yield from in_series(second)


def _steady_start_ms(packets: list[Packet]) -> float:
    """Where most of the packets say that the first starts. One alone may be jitter."""
    before_ms = accumulate((packet.duration_ms for packet in packets), initial=0.0)
    return statistics.median_low(p.start_ms - ms for p, ms in zip(packets, before_ms, strict=False))


def _add_in_step(file: OggWriter, start_ms: float, packets: list[Packet]) -> None:
    """Packets cannot be stretched: silence goes before late ones, and early ones are left out."""
    for packet in packets:
        if start_ms > file.end_ms + _MAX_LAG_MS:
            file.add_silence(start_ms)
        if start_ms >= file.end_ms - _MAX_LAG_MS:
            file.add(packet.data)
        start_ms += packet.duration_ms
