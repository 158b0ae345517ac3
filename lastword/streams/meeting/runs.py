"""Runs open, receive chunks and close."""

from lastword.schemas.events import ChunkStored
from lastword.streams.meeting import jobs, windows
from lastword.streams.meeting.row import Job, Kind, Meeting, Run
from lastword.streams.meeting.stretches import Stretch
from lastword.streams.meeting.turn import Turn


def reach(meeting: Meeting, index: int) -> Run:
    """The run with this index. Any news of a run opens it, and closes the one before."""
    while len(meeting.runs) <= index:
        if meeting.open_run:
            close(meeting, meeting.open_run, last_seq=None)
        run = Run(index=len(meeting.runs), heard_at_ms=meeting.now_ms)
        meeting.runs.append(run)
        if meeting.ended:  # The watchdog ended the meeting just as this run was being opened.
            close(meeting, run, last_seq=None)
    return meeting.runs[index]


def close(meeting: Meeting, run: Run, last_seq: int | None) -> None:
    if run.is_open:
        run.closed_at_ms = meeting.now_ms
    if run.last_seq is None:
        run.last_seq = last_seq


def add_chunk(meeting: Meeting, chunk: ChunkStored) -> None:
    run = reach(meeting, chunk.run)
    run.heard_at_ms = meeting.now_ms
    _note_audio(meeting)
    audio = Stretch(
        first_seq=chunk.seq, last_seq=chunk.seq, start_ms=chunk.start_ms, end_ms=chunk.end_ms
    )
    windows.add_audio(meeting, run, audio)


def add_upload(turn: Turn, index: int) -> None:
    run = reach(turn.meeting, index)
    if not run.is_upload:
        run.is_upload = True
        turn.meeting.drop_jobs(Kind.SEAL)  # A watchdog ended the meeting as the file came.
        _note_audio(turn.meeting)
        jobs.start(turn, Job(id=f"split-{index}", kind=Kind.SPLIT, run=index))


def add_unheard_upload(meeting: Meeting, index: int) -> None:
    """The audio was given up just as the file came. It goes with the rest, and people are told."""
    reach(meeting, index).is_upload = True


def finish_upload(meeting: Meeting, index: int, last_seq: int) -> None:
    if job := meeting.job(f"split-{index}"):
        meeting.jobs.remove(job)
        meeting.runs[index].last_seq = last_seq


def _note_audio(meeting: Meeting) -> None:
    if meeting.first_audio_at_ms is None:
        meeting.first_audio_at_ms = meeting.now_ms
