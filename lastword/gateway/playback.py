"""Kept audio as one WAV file that exists nowhere: its bytes are decoded as they are asked for.

A position in such a file is a position in time, so any player can seek in it with a range.
"""

import re
import struct
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Header, HTTPException, Response
from fastapi.responses import StreamingResponse

from lastword.audio import RATE, SAMPLES_PER_MS
from lastword.gateway.access import Backend, MeetingId
from lastword.gateway.kept_audio import KeptAudio

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["meetings"])

WAV = "audio/wav"
BYTES_PER_MS = 2 * SAMPLES_PER_MS
PIECE_BYTES = 512 * 1024  # 16 s. The most that is decoded at once, or sent for one range.

_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
_ONE_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")


class Wav:
    def __init__(self, audio: KeptAudio) -> None:
        self._audio = audio
        self.size = _HEADER.size + audio.duration_ms * BYTES_PER_MS

    def piece(self, start: int, stop: int) -> bytes:
        """The bytes from `start` towards `stop`, as far as one piece goes."""
        stop = min(stop, self.size, start + PIECE_BYTES)
        first, last = max(0, start - _HEADER.size), max(0, stop - _HEADER.size)
        start_ms, skipped = divmod(first, BYTES_PER_MS)
        samples = self._audio.between(start_ms, -(-last // BYTES_PER_MS))
        data = (np.clip(samples, -1, 1) * 32767).round().astype("<i2").tobytes()
        return self._header()[start:stop] + data[skipped : skipped + last - first]

    def _header(self) -> bytes:
        size = min(self.size, 2**32 - 1)  # Past 37 h, players go by the file's length.
        mono_16_bit = (16, 1, 1, RATE, BYTES_PER_MS * 1000, 2, 16)
        return _HEADER.pack(
            b"RIFF", size - 8, b"WAVE", b"fmt ", *mono_16_bit, b"data", size - _HEADER.size
        )


@router.get("/audio", response_class=Response, responses={200: {"content": {WAV: {}}}})
def play_audio(
    meeting_id: MeetingId,
    services: Backend,
    wanted: Annotated[str, Header(alias="Range", description="One range of bytes.")] = "",
) -> Response:
    """The meeting's audio on its timeline, while `audio_kept_until` is set."""
    wav = Wav(KeptAudio(services, meeting_id))
    headers = {"Accept-Ranges": "bytes", "X-Content-Type-Options": "nosniff"}
    if (span := _span(wanted, wav.size)) is None:
        pieces = (wav.piece(start, wav.size) for start in range(0, wav.size, PIECE_BYTES))
        return StreamingResponse(pieces, 200, headers | {"Content-Length": str(wav.size)}, WAV)
    if not span:
        whole = {"Content-Range": f"bytes */{wav.size}"}
        raise HTTPException(416, "The range is outside the audio.", whole)
    piece = wav.piece(span.start, span.stop)
    headers["Content-Range"] = f"bytes {span.start}-{span.start + len(piece) - 1}/{wav.size}"
    return Response(piece, 206, headers, WAV)


def _span(header: str, size: int) -> range | None:
    """HTTP lets a server ignore what is not one plain range."""
    if not (match := _ONE_RANGE.fullmatch(header)):
        return None
    first, last, from_end = match.groups()
    if from_end:
        return range(max(0, size - int(from_end)), size)
    return range(int(first), min(size, int(last) + 1) if last else size)
