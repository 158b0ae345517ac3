"""Write Opus: packets from samples, and an Ogg file from packets."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import av
import numpy as np

from lastword.audio.codec import ANY_OPUS
from lastword.audio.terms import RATE, SAMPLES_PER_MS, Loss, Packet, Piece, Samples

DELAY_MS = 6.5  # libopus looks this far ahead, so a stream's first packet starts before 0.

_FRAME_MS = 20
_ENCODING = {"b": "32000", "compression_level": "3", "frame_duration": str(_FRAME_MS)}
_SILENT_PACKETS = {20: b"\xf8\xff\xfe", 2.5: b"\xe0\xff\xfe"}  # By their length in ms.
_MAX_ENCODED_SILENCE = RATE  # In samples. A longer one is quicker to fill with silent packets.
_TICKS_PER_MS = 48
_WRITE_BYTES = 1 << 16


class OggWriter:
    """One Ogg/Opus stream. It is declared stereo, which lets it hold mono packets too."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._ticks = 0
        # FFmpeg writes to a buffer, so that no exception of the caller's has to cross it.
        self._buffer = _Pipe()
        self._container = av.open(self._buffer, "w", "ogg", {"fflags": "+bitexact"})
        self._stream = self._container.add_stream("libopus", ANY_OPUS.rate, layout="stereo")
        self._container.start_encoding()

    @property
    def end_ms(self) -> float:
        return self._ticks / _TICKS_PER_MS - DELAY_MS

    def add(self, data: bytes) -> None:
        ticks = round(ANY_OPUS.duration_ms(data) * _TICKS_PER_MS)
        packet = av.Packet(data)
        packet.stream, packet.time_base = self._stream, self._stream.time_base
        packet.pts = packet.dts = round(self.end_ms * _TICKS_PER_MS)
        packet.duration = ticks
        self._container.mux_one(packet)
        self._ticks += ticks
        if self._buffer.tell() >= _WRITE_BYTES:
            self._write(self._buffer.drain())

    def add_silence(self, until_ms: float) -> None:
        """Decoders play packets end to end: a jump in the timestamps alone would be closed up."""
        for length_ms, data in _SILENT_PACKETS.items():
            while self.end_ms + length_ms <= until_ms:
                self.add(data)

    def finish(self) -> None:
        if not self._ticks:  # FFmpeg cannot open a stream that has only headers.
            self.add_silence(_FRAME_MS - DELAY_MS)
        self._container.close()
        self._write(self._buffer.drain())


class _Pipe(io.BytesIO):
    def seekable(self) -> bool:
        return False

    def drain(self) -> bytes:
        data = self.getvalue()
        self.truncate(self.seek(0))
        return data


def encoded(pieces: Iterable[Piece]) -> Iterator[Packet | Loss]:
    """The pieces as packets on the same timeline. Of two that overlap, the first is kept."""
    encoder: _Encoder | None = None
    for piece in pieces:
        if encoder and piece.start - encoder.end > _MAX_ENCODED_SILENCE:
            yield from chain(encoder.encode(None), [Loss()])
            encoder = None
        encoder = encoder or _Encoder(piece.start)
        silence = np.zeros(max(0, piece.start - encoder.end), np.float32)
        samples = np.concatenate([silence, piece.samples[max(0, encoder.end - piece.start) :]])
        if len(samples):
            yield from encoder.encode(samples)
    if encoder:
        yield from encoder.encode(None)


class _Encoder:
    """Encodes unbroken audio that begins at the run's sample number `start`."""

    def __init__(self, start: int) -> None:
        self.end = start
        self._next_ms = start / SAMPLES_PER_MS - DELAY_MS
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.sample_rate, self._codec.layout, self._codec.format = RATE, "mono", "flt"
        self._codec.options = dict(_ENCODING)

    def encode(self, samples: Samples | None) -> Iterator[Packet]:
        """None ends the audio, and gives the packets that were held back."""
        frame = None
        if samples is not None:
            frame = av.AudioFrame.from_ndarray(samples[np.newaxis], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, self.end
            self.end += len(samples)
        for packet in self._codec.encode(frame):
            yield Packet(self._next_ms, _FRAME_MS, bytes(packet))
            self._next_ms += _FRAME_MS
