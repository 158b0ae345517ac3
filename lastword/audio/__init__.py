"""From a recorder's chunks, or an uploaded file, to mono 16 kHz samples on the run's timeline."""

from lastword.audio.assemble import assemble
from lastword.audio.opening import open_recording
from lastword.audio.probe import check_upload
from lastword.audio.recording import PRE_ROLL_MS, Decoded, Recording, check_mime_type
from lastword.audio.terms import RATE, SAMPLES_PER_MS, UPLOAD_MIME_TYPE, BadAudio, Samples, Span
from lastword.audio.upload import Upload

__all__ = [
    "PRE_ROLL_MS",
    "RATE",
    "SAMPLES_PER_MS",
    "UPLOAD_MIME_TYPE",
    "BadAudio",
    "Decoded",
    "Recording",
    "Samples",
    "Span",
    "Upload",
    "assemble",
    "check_mime_type",
    "check_upload",
    "open_recording",
]
