"""How a track's packets are coded: how long each lasts, and how to decode it."""

import struct
from dataclasses import dataclass

import av
from av.codec.context import Flags2

# A frame's length for each configuration in an Opus packet's first byte (RFC 6716, 3.1).
_OPUS_FRAME_MS = (10, 20, 40, 60) * 3 + (10, 20) * 2 + (2.5, 5, 10, 20) * 4
_MAX_CHANNELS = 8
_PCM_SAMPLE_BYTES = {"pcm_s16le": 2, "pcm_f32le": 4}


@dataclass(frozen=True)
class Codec:
    name: str
    rate: int
    channels: int
    extradata: bytes = b""

    @property
    def is_plain_opus(self) -> bool:
        """Whether its packets sound the same under any header: no gain, no channel mapping."""
        return self.name == "opus" and not any(self.extradata[16:19])

    def decoder(self) -> av.AudioCodecContext:
        # FFmpeg's own Opus decoder holds samples back, so its frames do not match their packets.
        decoder = av.CodecContext.create("libopus" if self.name == "opus" else self.name, "r")
        if not isinstance(decoder, av.AudioCodecContext):
            raise ValueError(f"{self.name} is not an audio codec")
        if not 0 < self.channels <= _MAX_CHANNELS:
            raise ValueError(f"{self.channels} channels")
        decoder.sample_rate = self.rate
        decoder.layout = f"{self.channels}c"
        decoder.extradata = self.extradata or None
        decoder.options = {"request_sample_fmt": "flt"}
        # The encoder's delay is in the timestamps. Skipping it would cut wherever decoding starts.
        decoder.flags2 |= Flags2.skip_manual
        decoder.open()
        return decoder

    def duration_ms(self, packet: bytes) -> float:
        """How long the packet lasts, or 0 where only decoding would tell."""
        if self.name == "opus":
            return _opus_ms(packet)
        if self.name == "flac":
            samples = _flac_samples(packet)
        elif self.name in _PCM_SAMPLE_BYTES:
            samples = len(packet) // (_PCM_SAMPLE_BYTES[self.name] * self.channels)
        else:
            samples = 1024 if self.name == "aac" else 0
        return samples * 1000 / self.rate


def opus(head: bytes) -> Codec:
    """The codec that an OpusHead describes (RFC 7845, 5.1)."""
    (channels,) = struct.unpack_from("9xB", head)
    return Codec("opus", 48_000, channels, head)


# An Opus decoder set to stereo reads mono packets too.
ANY_OPUS = Codec("opus", 48_000, 2)


def _opus_ms(packet: bytes) -> float:
    first, count = packet[:2].ljust(2, b"\0")
    frames = (1, 2, 2, count & 0x3F)[first & 3]
    duration_ms = _OPUS_FRAME_MS[first >> 3] * frames
    return duration_ms if duration_ms <= 120 else 0


def _flac_samples(frame: bytes) -> int:
    """The block size in a FLAC frame's header (RFC 9639, 9.1)."""
    if len(frame) < 8 or frame[0] != 0xFF:
        return 0
    code = frame[2] >> 4
    if code in (6, 7):  # Spelled out, after a frame number that is coded like UTF-8.
        at = 4 + max(1, 8 - (frame[4] ^ 0xFF).bit_length())
        return int.from_bytes(frame[at : at + code - 5]) + 1
    return (0, 192, 576, 1152, 2304, 4608)[code] if code < 6 else 1 << code
