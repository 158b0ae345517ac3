"""Audio that an installation keeps for review, as samples on the meeting's timeline."""

from datetime import UTC, datetime

import numpy as np

from lastword import audio
from lastword.gateway.timeline import Timeline
from lastword.storage import chunks, intake, meetings, runs, transcripts
from lastword.storage.errors import Conflict, TooLate
from lastword.storage.meetings import MeetingRow
from lastword.storage.runs import RunRow
from lastword.storage.services import Services


def kept_until(meeting: MeetingRow) -> datetime | None:
    """None unless it may be played. That ends at once, even if the deletion has to wait."""
    status = meeting.status
    if not (status and status.audio_is_kept and status.audio_kept_until_ms):
        return None
    until = datetime.fromtimestamp(status.audio_kept_until_ms / 1000, UTC)
    is_over = meeting.keep_audio_s is None or meeting.confirmed_at or until <= datetime.now(UTC)
    return None if is_over else until


class KeptAudio:
    def __init__(self, services: Services, meeting_id: str) -> None:
        self._services, self._meeting_id = services, meeting_id
        self._require_kept()
        with services.database.snapshot() as db:
            self._rows, windows = runs.of(db, meeting_id), transcripts.windows(db, meeting_id)
        self._runs = Timeline(self._rows, windows, complete=True).runs()
        self.duration_ms = sum(run.duration_ms for run in self._runs)

    def between(self, start_ms: int, end_ms: int) -> audio.Samples:
        """Audio that never came, or cannot be read, is silence."""
        samples = np.zeros((end_ms - start_ms) * audio.SAMPLES_PER_MS, np.float32)
        for run, row in zip(self._runs, self._rows, strict=True):
            first_ms = max(start_ms - run.offset_ms, 0)
            last_ms = min(end_ms - run.offset_ms, run.duration_ms)
            if first_ms < last_ms and (heard := self._decode(row, first_ms, last_ms)):
                at = (run.offset_ms + first_ms - start_ms) * audio.SAMPLES_PER_MS
                samples[at : at + len(heard.samples)] = heard.samples
        self._require_kept()  # Afterwards, or a deletion under way would pass for silence.
        return samples

    def _decode(self, run: RunRow, start_ms: int, end_ms: int) -> audio.Decoded | None:
        services, from_ms = self._services, start_ms - audio.PRE_ROLL_MS
        with services.database.transaction() as db:
            wanted = chunks.covering(db, run.meeting_id, run.run, from_ms, end_ms, None)
        recording = audio.open_recording(run.mime_type, intake.opening(services, run), final=True)
        if recording is None:
            return None
        return recording.decode(intake.read(services, wanted), start_ms, end_ms)

    def _require_kept(self) -> None:
        with self._services.database.transaction() as db:
            meeting = meetings.get(db, self._meeting_id)
        if kept_until(meeting):
            return
        was_kept = meeting.released or (meeting.status and meeting.status.audio_kept_until_ms)
        if meeting.keep_audio_s and not was_kept:
            raise Conflict("The audio can be played once the work on it is done.")
        raise TooLate("This meeting's audio is not kept for listening.")
