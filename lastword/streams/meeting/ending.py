"""From End to a complete transcript: wait, seal, finalize."""

from lastword.schemas.events import JobReport, MeetingSealed
from lastword.schemas.vocabulary import Abandonment, Failure
from lastword.streams.meeting import jobs, keeping, runs, speakers, windows
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.stretches import Stretch
from lastword.streams.meeting.turn import Turn

SEAL = "seal"
# After an outage, a recorder gets this long to send what it could not, even if its wait is over.
REPRIEVE_MS = 60_000
LATE_MS = 5_000


def end(meeting: Meeting, last_seq: int | None = None) -> None:
    if meeting.runs:
        runs.close(meeting, meeting.runs[-1], last_seq)
    if meeting.ended_at_ms is None:
        meeting.ended_at_ms = meeting.now_ms


def notice_downtime(meeting: Meeting) -> None:
    """A deadline that passed with no tick means that Kafka or Lastword itself was down."""
    if meeting.wake_at_ms is not None and meeting.now_ms - meeting.wake_at_ms > LATE_MS:
        meeting.outage_over_at_ms = meeting.now_ms


def postpone_seal(meeting: Meeting, report: JobReport) -> None:
    """The seal met an outage, and so did any recorder that still had audio to send."""
    if jobs.reported_on(meeting, report):
        meeting.drop_jobs(Kind.SEAL)
        meeting.outage_over_at_ms = meeting.now_ms


def seal_when_waited_for(turn: Turn) -> None:
    meeting = turn.meeting
    if meeting.ended and not meeting.job(SEAL) and _nothing_to_wait_for(turn):
        jobs.start(turn, Job(id=SEAL, kind=Kind.SEAL))


def _nothing_to_wait_for(turn: Turn) -> bool:
    meeting, policy = turn.meeting, turn.policy
    assert meeting.ended_at_ms is not None
    if any(job.in_flight for job in meeting.jobs):
        return False  # A job that is queued keeps its place, for as long as that takes.
    if any(job.kind is Kind.SPLIT and job.phase is Phase.RETRYING for job in meeting.jobs):
        return False  # Its audio is in no window yet, so finalizing could not make up for it.
    for run in meeting.runs:
        assert run.closed_at_ms is not None
        if run.may_flush and not turn.elapsed(policy.flush_grace_ms, since_ms=run.closed_at_ms):
            return False
    expects_audio = any(run.may_flush or run.lacks_chunks for run in meeting.runs)
    if expects_audio and meeting.outage_over_at_ms is not None:
        reprieve_ms = min(REPRIEVE_MS, policy.finish_wait_ms)
        if not turn.elapsed(reprieve_ms, since_ms=meeting.outage_over_at_ms):
            return False
    retrying = any(job.phase is Phase.RETRYING for job in meeting.jobs)
    if retrying or any(run.lacks_chunks for run in meeting.runs):
        return turn.elapsed(policy.finish_wait_ms, since_ms=meeting.ended_at_ms)
    return True


def reconcile(meeting: Meeting, sealed: MeetingSealed) -> None:
    """A stored chunk counts even if its event was lost."""
    if (seal := meeting.job(SEAL)) is None:
        return
    meeting.jobs.remove(seal)
    meeting.sealed = True
    for stored in sealed.runs:
        run = runs.reach(meeting, stored.run)
        if stored.chunks and (stored.chunks, stored.end_ms) != (run.chunks, run.end_ms):
            # The windows with holes have not been sent, so only the run's end can be out of date.
            everything = Stretch(
                first_seq=0, last_seq=stored.highest_seq, start_ms=None, end_ms=stored.end_ms
            )
            windows.add_audio(meeting, run, everything)


def finalize(turn: Turn) -> None:
    """Transcribe the tail, and give every other window that has no transcript one last try."""
    meeting = turn.meeting
    for job in [job for job in meeting.jobs if job.kind is Kind.FINALIZE]:
        if job.phase is Phase.GIVEN_UP:
            windows.record_as_gap(meeting, job)

    registered = {(job.run, job.window): job for job in meeting.jobs}
    # This queue goes ahead of live meetings, so it gets the tails and one other window at a time.
    busy = any(
        job.in_flight and job.window != meeting.runs[job.run].tail
        for job in meeting.jobs
        if job.window is not None
    )
    for run in meeting.runs:
        for window in run.unsettled:
            earlier = registered.get((run.index, window))
            if earlier and (earlier.in_flight or earlier.kind is Kind.FINALIZE):
                continue
            if window != run.tail:
                if busy:
                    continue
                busy = True
            if earlier:
                earlier.kind = Kind.FINALIZE  # It keeps its counts, so what was spent stays spent.
                jobs.send(turn, earlier)
            else:
                jobs.start(turn, windows.window_job(run, window, Kind.FINALIZE))


def fail_when_given_up(meeting: Meeting) -> None:
    for job in [job for job in meeting.jobs if job.phase is Phase.GIVEN_UP]:
        if job.kind is Kind.SPLIT:  # What it did store is still transcribed.
            meeting.jobs.remove(job)
            meeting.failure = Failure.UPLOAD
        elif job.kind is Kind.SEAL:
            meeting.failure = Failure.FINALIZING
            _stop_transcribing(meeting)


def abandon(meeting: Meeting, why: Abandonment) -> None:
    if not meeting.transcription_complete:
        meeting.abandonment = why
        end(meeting)
        _stop_transcribing(meeting)
    speakers.skip(meeting)
    keeping.stop(meeting)


def _stop_transcribing(meeting: Meeting) -> None:
    """The unsettled windows become gaps."""
    given_up = sum(job.window is not None and job.phase is Phase.GIVEN_UP for job in meeting.jobs)
    meeting.windows_abandoned += meeting.unsettled_windows - given_up
    meeting.jobs = [job for job in meeting.jobs if job.kind is Kind.WEBHOOK]
    meeting.sealed = True  # The deleter seals it in PostgreSQL, if nothing else has.
    for run in meeting.runs:
        run.lost, run.unsettled = sorted(run.lost + run.unsettled), []
