"""Transcribe one window: a live one, an upload's, the tail, or one that gets its last try."""

from dataclasses import dataclass

from lastword import audio
from lastword.audio.terms import SAMPLES_PER_MS, Samples
from lastword.processors import clips
from lastword.processors.progress import HandBack, Progress
from lastword.processors.speech.edges import find_cut
from lastword.processors.speech.recogniser import Heard, Recogniser
from lastword.schemas.commands import EDGE_ZONE_MS, TranscribeWindow
from lastword.schemas.events import WindowTranscribed
from lastword.schemas.vocabulary import GapCause, Service
from lastword.storage import meetings, transcripts, vocabulary
from lastword.storage.errors import TooLate, Unavailable
from lastword.storage.segments import TimedSegment
from lastword.storage.services import Services
from lastword.storage.transcripts import GapRow, WindowRow


@dataclass(frozen=True)
class Clip:
    """A window's audio, from the cut before it to the cut after it."""

    start_ms: int
    end_ms: int
    samples: Samples
    holes: list[audio.Span]


@dataclass(frozen=True)
class WindowTranscriber:
    services: Services
    recogniser: Recogniser

    def __call__(self, job: TranscribeWindow, progress: Progress) -> WindowTranscribed:
        with self.services.database.transaction() as db:
            meeting = meetings.get(db, job.meeting_id)
            done = transcripts.is_stored(db, job)
            spoken = transcripts.spoken_before(db, job)
            terms = vocabulary.terms_for(db, job.meeting_id)
        if not done:
            if meeting.released:
                raise TooLate("The audio has been let go.")
            clip = read_clip(self.services, job)
            heard = self._hear(clip, meeting.language, spoken, terms, progress)
            with self.services.database.transaction() as db:
                transcripts.store(db, job, _window(job, clip, heard), _lines(job, clip, heard))
        return WindowTranscribed(
            meeting_id=job.meeting_id, run=job.run, window=job.window, revision=job.revision
        )

    def _hear(
        self,
        clip: Clip,
        language: str | None,
        spoken: dict[str, int],
        terms: list[str],
        progress: Progress,
    ) -> Heard:
        try:
            return self.recogniser.transcribe(
                clip.samples, language=language, spoken=spoken, progress=progress, vocabulary=terms
            )
        except (HandBack, Unavailable):
            raise
        except Exception as failure:
            if isinstance(failure, MemoryError) or "out of memory" in str(failure):
                raise Unavailable(Service.RECOGNISER, "The recogniser is out of memory.") from None
            # It is this window's fault only if the recogniser works on other audio.
            try:
                self.recogniser.check()
            except Exception as error:
                reason = f"The recogniser fails on everything ({type(error).__name__})."
                raise Unavailable(Service.RECOGNISER, reason) from None
            raise


def read_clip(services: Services, job: TranscribeWindow) -> Clip:
    zone_ms = min(EDGE_ZONE_MS, job.window_ms)
    with services.database.transaction() as db:
        cuts = {0: 0, **transcripts.cuts(db, job)}
    first_ms = cuts.get(job.window, job.window * job.window_ms - zone_ms)
    last_ms = None if job.is_tail else (job.window + 1) * job.window_ms
    decoded = clips.decode(services, job.meeting_id, job.run, first_ms, last_ms, job.through_seq)

    def between(start_ms: int, end_ms: int) -> Samples:
        first, last = ((ms - first_ms) * SAMPLES_PER_MS for ms in (start_ms, end_ms))
        return decoded.samples[first:last]

    def start_of(window: int) -> int:
        if window in cuts:
            return cuts[window]
        edge_ms = window * job.window_ms
        proposal_ms = edge_ms - zone_ms + find_cut(between(edge_ms - zone_ms, edge_ms))
        with services.database.transaction() as db:
            return transcripts.agree_on_cut(db, job.meeting_id, job.run, window, proposal_ms)

    start_ms = start_of(job.window)
    end_ms = max(start_ms, decoded.end_ms) if job.is_tail else start_of(job.window + 1)
    holes = [audio.Span(max(start, start_ms), min(end, end_ms)) for start, end in decoded.holes]
    holes = [hole for hole in holes if hole.start_ms < hole.end_ms]
    return Clip(start_ms, end_ms, between(start_ms, end_ms), holes)


def _window(job: TranscribeWindow, clip: Clip, heard: Heard) -> WindowRow:
    gaps = [GapRow(start, end, GapCause.AUDIO_MISSING) for start, end in clip.holes] + [
        GapRow(clip.start_ms + start, clip.start_ms + end, GapCause.NOT_TRANSCRIBED)
        for start, end in heard.unheard
    ]
    return WindowRow(job.run, job.window, job.revision, clip.start_ms, clip.end_ms, gaps)


def _lines(job: TranscribeWindow, clip: Clip, heard: Heard) -> list[TimedSegment]:
    at = clip.start_ms
    return [
        TimedSegment(
            id=f"{job.run}-{job.window}-{number}",
            run=job.run,
            window_no=job.window,
            start_ms=at + line.start_ms,
            end_ms=at + line.end_ms,
            language=line.language,
            text=line.text,
            words=[(at + word.start_ms, at + word.end_ms, word.text) for word in line.words],
        )
        for number, line in enumerate(heard.lines)
    ]
