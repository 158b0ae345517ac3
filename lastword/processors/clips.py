"""Reads a stretch of a run from its chunks."""

import numpy as np

from lastword import audio
from lastword.storage import chunks, intake, runs
from lastword.storage.services import Services

LEAST_AUDIO_BYTES = 100  # No container's header is shorter.


class UnreadableRun(Exception):
    """Nothing in the run's first chunks looks like audio."""


def decode(
    services: Services,
    meeting_id: str,
    index: int,
    start_ms: int,
    end_ms: int | None,
    through_seq: int | None = None,
) -> audio.Decoded:
    with services.database.transaction() as db:
        run = runs.get(db, meeting_id, index)
        from_ms = start_ms - audio.PRE_ROLL_MS
        wanted = chunks.covering(db, meeting_id, index, from_ms, end_ms, through_seq)
    recording = audio.open_recording(run.mime_type, intake.opening(services, run), final=True)
    if recording is None:
        sizes = [len(data) for _, data in intake.read(services, wanted)]
        if len(sizes) <= run.highest_seq or sum(sizes) >= LEAST_AUDIO_BYTES:
            raise UnreadableRun
        return audio.Decoded(np.zeros(0, np.float32), [], 0)  # It was stopped as it began.
    return recording.decode(intake.read(services, wanted), start_ms, end_ms)
