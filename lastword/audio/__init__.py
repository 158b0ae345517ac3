"""From a recorder's chunks, or an uploaded file, to mono 16 kHz samples on the run's timeline."""

from lastword.audio.probe import check_upload
from lastword.audio.recording import PRE_ROLL_MS, Decoded, Recording, check_mime_type
from lastword.audio.terms import RATE, UPLOAD_MIME_TYPE, BadAudio, Span
from lastword.audio.upload import Upload

__all__ = [
    "PRE_ROLL_MS",
    "RATE",
    "UPLOAD_MIME_TYPE",
    "BadAudio",
    "Decoded",
    "Recording",
    "Span",
    "Upload",
    "check_mime_type",
    "check_upload",
]
