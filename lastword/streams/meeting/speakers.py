"""Between the transcript and the deletion: who spoke when."""

from lastword.schemas.commands import EmbedVoices
from lastword.schemas.events import AudioAssembled, Diarized, WindowTranscribed
from lastword.schemas.vocabulary import SpeakersProblem
from lastword.streams.meeting import jobs
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn

_KINDS = (Kind.ASSEMBLE, Kind.DIARIZE)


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
        needs_file = turn.policy.diarizer == "pipeline" and meeting.assembled_offsets_ms is None
        kind = Kind.ASSEMBLE if needs_file else Kind.DIARIZE
        jobs.start(turn, Job(id=f"{kind}-r{meeting.revision}", kind=kind))
    elif job.phase is Phase.GIVEN_UP:
        _finish(meeting, SpeakersProblem.FAILED)


def assembled(meeting: Meeting, result: AudioAssembled) -> None:
    if meeting.job_of(Kind.ASSEMBLE):
        meeting.drop_jobs(Kind.ASSEMBLE)
        meeting.assembled_offsets_ms = result.offsets_ms


def diarized(meeting: Meeting, result: Diarized) -> None:
    if meeting.job_of(Kind.DIARIZE):
        meeting.speakers, meeting.speakers_hint = result.speakers, result.hint
        _finish(meeting, result.problem)


def skip(meeting: Meeting) -> None:
    if not meeting.diarized:
        _finish(meeting, SpeakersProblem.SKIPPED)


def _finish(meeting: Meeting, problem: SpeakersProblem | None = None) -> None:
    meeting.drop_jobs(*_KINDS)
    meeting.diarized_at_ms, meeting.speakers_problem = meeting.now_ms, problem
