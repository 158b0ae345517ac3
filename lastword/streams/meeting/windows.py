"""When a window is sent, settled and unsettled."""

from collections.abc import Iterable
from math import ceil, inf

from lastword.schemas.commands import EDGE_ZONE_MS
from lastword.schemas.events import WindowRevision, WindowTranscribed
from lastword.streams.meeting import jobs, speakers
from lastword.streams.meeting.row import Job, Kind, Meeting, Run
from lastword.streams.meeting.stretches import Stretch, holes, merged
from lastword.streams.meeting.turn import Turn

# Keeps the row within a Kafka message. Chunks that are left out are found when it is sealed.
MAX_STRETCHES = 5_000


def add_audio(meeting: Meeting, run: Run, audio: Stretch) -> None:
    """New audio unsettles the windows that it lies in, even those already transcribed."""
    stretches = merged(run.stretches, audio)
    if stretches == run.stretches or len(stretches) > MAX_STRETCHES:
        return
    old_end = run.highest_seq, run.end_ms
    run.stretches = stretches
    count = max(1, ceil(run.end_ms / meeting.window_ms))

    touched: set[int] = set()
    if (run.highest_seq, run.end_ms) != old_end:
        touched.update(range(max(0, run.tail), count))
    if audio.start_ms is not None and audio.end_ms is not None:
        last = min(count - 1, (audio.end_ms - 1 + _edge_zone_ms(meeting)) // meeting.window_ms)
        touched.update(range(audio.start_ms // meeting.window_ms, last + 1))
    unsettle(meeting, run, touched)
    run.windows = count


def unsettle(meeting: Meeting, run: Run, windows: Iterable[int]) -> None:
    """Work on these windows' earlier revisions no longer counts."""
    windows = set(windows)
    run.revision += 1
    outdated = [job for job in meeting.jobs if job.run == run.index and job.window in windows]
    meeting.jobs = [job for job in meeting.jobs if job not in outdated]

    unsent = set(run.unsettled) - {job.window for job in outdated}
    redone = sorted(window for window in windows - unsent if window < run.windows)
    run.redone = [known for known in run.redone if known.window not in redone] + [
        WindowRevision(run=run.index, window=window, revision=run.revision) for window in redone
    ]
    run.unsettled = sorted({*run.unsettled, *windows})


def settle(turn: Turn, result: WindowTranscribed) -> None:
    """The first result for the current revision wins, whichever attempt it comes from."""
    meeting = turn.meeting
    if job := meeting.job(_job_id(result.run, result.window, result.revision)):
        meeting.jobs.remove(job)
        meeting.runs[result.run].unsettled.remove(result.window)
        speakers.embed_voices(turn, result)


def record_as_gap(meeting: Meeting, job: Job) -> None:
    assert job.window is not None
    meeting.jobs.remove(job)
    meeting.runs[job.run].unsettled.remove(job.window)
    meeting.runs[job.run].lost.append(job.window)


def send_complete_windows(turn: Turn, run: Run) -> None:
    """A window goes when its audio is complete. One with a hole does not hold up later ones."""
    meeting = turn.meeting
    own_jobs = [job for job in meeting.jobs if job.run == run.index and job.window is not None]
    # With a backlog, meetings take turns, and a long one fills neither the queue nor the row.
    room = turn.policy.windows_at_once - sum(job.in_flight for job in own_jobs)
    missing = list(holes(run.stretches))
    registered = {job.window for job in own_jobs}

    for window in run.unsettled:
        if room <= 0:
            return
        if window in registered or _has_hole(meeting, run, window, missing):
            continue
        if window < run.tail or _tail_is_due(turn, run):
            jobs.start(turn, window_job(run, window, Kind.WINDOW))
            room -= 1


def window_job(run: Run, window: int, kind: Kind) -> Job:
    job_id = _job_id(run.index, window, run.revision)
    return Job(id=job_id, kind=kind, run=run.index, window=window, revision=run.revision)


def _tail_is_due(turn: Turn, run: Run) -> bool:
    if turn.meeting.ended:
        return False  # Finalizing takes it.
    if run.is_open:
        return turn.elapsed(turn.policy.idle_run_ms, since_ms=run.heard_at_ms)
    return not run.lacks_last_chunks


def _has_hole(meeting: Meeting, run: Run, window: int, missing: list[tuple[float, float]]) -> bool:
    start_ms = window * meeting.window_ms - _edge_zone_ms(meeting)
    end_ms = inf if window == run.tail else (window + 1) * meeting.window_ms
    return any(hole_start <= end_ms and start_ms <= hole_end for hole_start, hole_end in missing)


def _edge_zone_ms(meeting: Meeting) -> int:
    return min(EDGE_ZONE_MS, meeting.window_ms)


def _job_id(run: int, window: int, revision: int) -> str:
    return f"window-{run}-{window}-r{revision}"
