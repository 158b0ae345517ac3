"""Refuse an upload quickly, and say why."""

import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from lastword.audio.ffmpeg import open_sealed
from lastword.audio.framing import ogg_links, read_at
from lastword.audio.source import Source
from lastword.audio.terms import BadAudio
from lastword.audio.timeline import Timed

_MAX_TRACKS = 8
_MAX_FAILED_PACKETS = 10_000  # Minutes of audio, at the file's start.
_IMAGE_FORMAT = re.compile(r".*_pipe|image2.*|gif|apng|ico|.*_anim")
# Only for the message. What keeps a playlist from being followed is open_sealed.
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat|\[playlist\]|<(MPD|asx|smil|playlist)\b|^v=0\s", re.I)
_NOT_MEDIA = "The file is not audio or video."


@dataclass(frozen=True)
class Contents:
    container_format: str
    tracks: list[int]
    declared_ms: int | None


def check_upload(file: BinaryIO, max_ms: int) -> int | None:
    """The length that the file declares, if it does. BadAudio if it cannot be transcribed."""
    declared_ms = probe(file).declared_ms
    if declared_ms is not None and declared_ms > max_ms:
        raise BadAudio(
            f"The recording is too long: it lasts {_clock(declared_ms)}, "
            f"and the limit is {_clock(max_ms)}."
        )
    return declared_ms


def probe(file: BinaryIO) -> Contents:
    if not file.seek(0, io.SEEK_END):
        raise BadAudio("The file is empty.")
    try:
        container = open_sealed(file)
    except av.FFmpegError:
        raise BadAudio(_why_unreadable(read_at(file, 0, 1024))) from None
    with container:
        if not container.streams.audio:
            raise BadAudio(_why_silent(container, read_at(file, 0, 1024)))
        tracks = [index for index in _spoken_tracks(container) if _decodes(file, index)]
        if not tracks:
            raise BadAudio("The file holds no audio that can be decoded.")
        declared_ms = None if ogg_links(file) else _declared_ms(container)
        return Contents(container.format.name, tracks, declared_ms)


def _why_unreadable(head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "The MP4 file has lost its index (the moov box): it was cut short or never finished."
    if _PLAYLIST.search(head):
        return "The file is a playlist. Upload the recording itself."
    return _NOT_MEDIA


def _why_silent(container: InputContainer, head: bytes) -> str:
    if not container.streams:
        return _why_unreadable(head)
    if container.streams.video and not _IMAGE_FORMAT.fullmatch(container.format.name):
        return "The video has no sound."
    return _NOT_MEDIA


def _spoken_tracks(container: InputContainer) -> list[int]:
    """Recorders put each microphone on its own track. Tracks in another language are dubs."""
    streams = {n: stream for n, stream in enumerate(container.streams.audio) if stream.cctx}
    main = min(
        streams.values(), key=lambda s: not s.disposition & Disposition.default, default=None
    )
    return [
        index
        for index, stream in streams.items()
        if main and (stream.language in (main.language, None, "und"))
    ][:_MAX_TRACKS]


def _decodes(file: BinaryIO, index: int) -> bool:
    return any(isinstance(item, Timed) for item in islice(Source(file, index), _MAX_FAILED_PACKETS))


def _declared_ms(container: InputContainer) -> int | None:
    # A guess from the first frames' bit rate can be off by several times.
    if container.duration_estimation_method == "bitrate" or (container.duration or 0) <= 0:
        return None
    duration, start = container.duration or 0, container.start_time or 0
    if container.format.name.startswith("matroska") and 0 < start < duration:
        duration -= start  # Matroska declares where it ends.
    return duration // 1000


def _clock(duration_ms: int) -> str:
    minutes, seconds = divmod(-(-duration_ms // 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
