"""Give each segment its speaker, with any of the engines."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from lastword.processors import pyannoteai, voices
from lastword.processors.progress import Progress
from lastword.processors.speakers.attribution import attribute
from lastword.processors.speakers.models import SpeakerModelError
from lastword.processors.speakers.turns import Turn
from lastword.schemas.commands import Diarize, EmbedVoices, SubmitDiarization
from lastword.schemas.events import DiarizationSubmitted, Diarized, DiarizerAway
from lastword.schemas.vocabulary import SpeakersProblem
from lastword.storage import meetings, runs, segments, speakers, transcripts
from lastword.storage.database import Connection
from lastword.storage.segments import TimedSegment
from lastword.storage.services import Services
from lastword.storage.submissions import assembled_key

if TYPE_CHECKING:
    from lastword.processors.speakers.live import LiveDiarizer
    from lastword.processors.speakers.pipeline import PipelineDiarizer

log = logging.getLogger(__name__)


class Diarizer:
    """A model that cannot be had is tried again for each meeting, which goes on without it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._live: LiveDiarizer | None = None
        self._pipeline: PipelineDiarizer | None = None
        try:
            if services.settings.diarizer == "live":
                self._load_live()
            elif services.settings.diarizer == "pipeline":
                self._load_pipeline()
        except SpeakerModelError as error:
            log.error("Meetings will have no speakers. %s", error)

    def embed(self, job: EmbedVoices, progress: Progress) -> None:
        with self._services.database.transaction() as db:
            meetings.require_audio(db, job.meeting_id)
            window = transcripts.window(db, job.meeting_id, job.run, job.window)
        if self._live:
            voices.of_window(self._services, self._live, job.meeting_id, window, progress)

    def diarize(
        self, job: Diarize | SubmitDiarization, progress: Progress
    ) -> Diarized | DiarizationSubmitted | DiarizerAway:
        try:
            return self._diarize(job, progress)
        except pyannoteai.Away:
            return DiarizerAway(meeting_id=job.meeting_id, job=job.job, attempt=job.attempt)
        except pyannoteai.Refused as refusal:
            problem, hint = SpeakersProblem.FAILED, str(refusal)
        except SpeakerModelError as error:
            problem, hint = SpeakersProblem.NO_MODEL, str(error)
        return Diarized(meeting_id=job.meeting_id, speakers=0, problem=problem, hint=hint)

    def _diarize(
        self, job: Diarize | SubmitDiarization, progress: Progress
    ) -> Diarized | DiarizationSubmitted:
        with self._services.database.transaction() as db:
            hint = meetings.require_audio(db, job.meeting_id).speakers_hint
            has_work = segments.lack_speakers(db, job.meeting_id)
        offsets_ms: list[int] = []
        turns: list[Turn] = []
        if has_work:
            if isinstance(job, SubmitDiarization):
                pyannoteai.submit(self._services, job.meeting_id, job.job, progress)
                return DiarizationSubmitted(meeting_id=job.meeting_id, submission=job.job)
            offsets_ms, turns = self._turns(job, hint, progress)

        with self._services.database.transaction() as db:
            meetings.require_audio(db, job.meeting_id)
            if turns:
                store_speakers(db, job.meeting_id, offsets_ms, turns)
            count = sum(not speaker.merged_into for speaker in speakers.of(db, job.meeting_id))
        problem = SpeakersProblem.FAILED if has_work and not turns else None
        return Diarized(meeting_id=job.meeting_id, speakers=count, problem=problem)

    def _turns(
        self, job: Diarize, hint: int | None, progress: Progress
    ) -> tuple[list[int], list[Turn]]:
        """Where each run starts on the engine's timeline, and who speaks when on it."""
        services, meeting_id = self._services, job.meeting_id
        if job.assembled_offsets_ms is not None:
            if job.submission:
                turns = pyannoteai.collect(services, meeting_id, job.submission)
                return job.assembled_offsets_ms, turns
            with services.store.open(assembled_key(meeting_id)) as file:
                return job.assembled_offsets_ms, self._load_pipeline().diarize(file, hint, progress)

        live = self._load_live()
        with services.database.transaction() as db:
            windows = transcripts.windows(db, meeting_id)
            offsets_ms = [0, *accumulate(run.duration_ms for run in runs.of(db, meeting_id))]
        heard = [
            (
                offsets_ms[w.run] + w.start_ms,
                voices.of_window(services, live, meeting_id, w, progress, awaited=True),
            )
            for w in windows
        ]
        return offsets_ms, live.cluster(heard, hint)

    def _load_live(self) -> "LiveDiarizer":
        from lastword.processors.speakers.live import LiveDiarizer  # It takes seconds.

        self._live = self._live or LiveDiarizer(self._services.settings)
        return self._live

    def _load_pipeline(self) -> "PipelineDiarizer":
        from lastword.processors.speakers.pipeline import PipelineDiarizer

        self._pipeline = self._pipeline or PipelineDiarizer(self._services.settings)
        return self._pipeline


def store_speakers(
    db: Connection, meeting_id: str, offsets_ms: list[int], turns: list[Turn]
) -> None:
    """Segments are read under the meeting's lock, so an edit made meanwhile is kept."""
    lines = segments.without_speaker(db, meeting_id)
    words = [
        [
            (start + offsets_ms[line.run], end + offsets_ms[line.run], text)
            for start, end, text in line.words
        ]
        for line in lines
    ]
    parts = attribute(words, turns)
    ids = speakers.add(db, meeting_id, len({speaker for each in parts for _, speaker in each}))
    attributed = list(zip(lines, parts, strict=True))
    whole = {line.id: ids[its[0][1]] for line, its in attributed if len(its) == 1}
    segments.set_speakers(db, meeting_id, whole)
    pieces = (piece for line, its in attributed if len(its) > 1 for piece in _split(line, its, ids))
    segments.save(db, meeting_id, pieces)


def _split(
    line: TimedSegment, parts: list[tuple[int, int]], ids: list[str]
) -> Iterator[TimedSegment]:
    """The first part keeps the segment's id."""
    for number, ((first, speaker), (end, _)) in enumerate(pairwise([*parts, (len(line.words), 0)])):
        words = line.words[first:end]
        yield replace(
            line,
            id=f"{line.id}.{number}" if number else line.id,
            start_ms=words[0][0],
            end_ms=words[-1][1],
            text="".join(text for _, _, text in words).strip(),
            speaker=ids[speaker],
            words=words,
        )
