"""Between the transcript and the deletion: who spoke when."""

from lastword.schemas.commands import EmbedVoices
from lastword.schemas.events import (
    AudioAssembled,
    DiarizationAnswered,
    DiarizationSubmitted,
    Diarized,
    DiarizerAway,
    WindowTranscribed,
)
from lastword.schemas.vocabulary import SpeakersProblem
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn

_KINDS = (Kind.ASSEMBLE, Kind.SUBMIT, Kind.DIARIZE)


def embed_voices(turn: Turn, window: WindowTranscribed) -> None:
    """A head start and no more: diarizing makes up for whatever is missing, so none is tracked."""
    if turn.policy.diarizer == "live" and not turn.meeting.sealed:
        turn.messages.append(
            EmbedVoices(
                meeting_id=turn.meeting.id,
                job=f"voices-{window.run}-{window.window}-r{window.revision}",
                attempt=0,
                run=window.run,
                window=window.window,
            )
        )


def diarize_when_transcribed(turn: Turn) -> None:
    meeting = turn.meeting
    if not meeting.transcription_complete or meeting.diarized:
        return
    job = meeting.job_of(*_KINDS)
    if turn.policy.diarizer == "none" or not any(run.windows for run in meeting.runs):
        _finish(meeting)
    elif meeting.failure:
        _finish(meeting, SpeakersProblem.SKIPPED)
    elif job is None:
        if kind := _next_step(turn):
            jobs.start(turn, Job(id=f"{kind}-r{meeting.revision}", kind=kind))
    elif job.phase is Phase.GIVEN_UP:
        _finish(meeting, SpeakersProblem.FAILED)


def _next_step(turn: Turn) -> Kind | None:
    """None while pyannoteAI is at work. Its webhook can be lost, so it is asked at the timeout."""
    meeting, policy = turn.meeting, turn.policy
    if meeting.submitted_at_ms is not None:
        wait_ms = 0 if meeting.submission_answered else policy.hosted_wait_ms
        return Kind.DIARIZE if turn.elapsed(wait_ms, since_ms=meeting.submitted_at_ms) else None
    if policy.diarizer != "live" and meeting.assembled_offsets_ms is None:
        return Kind.ASSEMBLE
    return Kind.SUBMIT if policy.diarizer == "pyannoteai" else Kind.DIARIZE


def assembled(meeting: Meeting, result: AudioAssembled) -> None:
    if meeting.job_of(Kind.ASSEMBLE):
        meeting.drop_jobs(Kind.ASSEMBLE)
        meeting.assembled_offsets_ms = result.offsets_ms


def submitted(meeting: Meeting, news: DiarizationSubmitted | DiarizationAnswered) -> None:
    """The answer can overtake the news that it was asked for."""
    if news.submission != meeting.submission:
        return
    if meeting.job_of(Kind.SUBMIT):
        meeting.drop_jobs(Kind.SUBMIT)
        meeting.submitted_at_ms = meeting.now_ms
    meeting.submission_answered |= isinstance(news, DiarizationAnswered)


def outwait(turn: Turn, report: DiarizerAway) -> None:
    if job := jobs.reported_on(turn.meeting, report):
        jobs.outwait(turn, job)


def diarized(meeting: Meeting, result: Diarized) -> None:
    if meeting.job_of(Kind.SUBMIT, Kind.DIARIZE):
        meeting.speakers, meeting.speakers_hint = result.speakers, result.hint
        _finish(meeting, result.problem)


def skip(meeting: Meeting) -> None:
    if not meeting.diarized:
        _finish(meeting, SpeakersProblem.SKIPPED)


def start_over(meeting: Meeting) -> None:
    meeting.diarized_at_ms = meeting.submitted_at_ms = None
    meeting.submission_answered = False


def _finish(meeting: Meeting, problem: SpeakersProblem | None = None) -> None:
    meeting.drop_jobs(*_KINDS)
    meeting.diarized_at_ms, meeting.speakers_problem = meeting.now_ms, problem
