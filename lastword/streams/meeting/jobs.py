"""A job's life. Waiting spends nothing; errors, reclaims and overdues are counted apart."""

from collections.abc import Sequence
from typing import Any, assert_never

from lastword.schemas import commands
from lastword.schemas.events import JobFailed, JobReport, JobReturned, JobRunning
from lastword.streams.meeting.row import Job, Kind, Meeting, Phase
from lastword.streams.meeting.turn import Turn

OVERDUE_REISSUES = 1
DELETE_RETRY_MS = 15_000


def start(turn: Turn, job: Job) -> None:
    turn.meeting.jobs.append(job)
    send(turn, job)


def send(turn: Turn, job: Job) -> None:
    _enter(turn, job, Phase.QUEUED)
    turn.messages.append(_command(turn.meeting, job))


def reported_on(meeting: Meeting, report: JobReport) -> Job | None:
    """The job, if the report is about its current attempt."""
    job = meeting.job(report.job)
    if job is None:
        return None
    if report.attempt in job.unheard:
        # The worker lives, so its silence was an outage or a pause, and those cost nothing.
        job.reclaims -= 1
        job.unheard = [attempt for attempt in job.unheard if attempt != report.attempt]
    return job if report.attempt == job.attempt else None


def hear(turn: Turn, report: JobReport) -> None:
    if (job := reported_on(turn.meeting, report)) is None:
        return
    match report:
        case JobRunning() if report.stalled_ms >= turn.policy.overdue_ms:
            _overdue(turn, job)
        case JobRunning():
            _enter(turn, job, Phase.RUNNING)
            job.waiting_for = report.waiting_for
        case JobReturned():
            job.attempt += 1
            send(turn, job)
        case JobFailed():
            fail(turn, job, report.error)


def watch(turn: Turn) -> None:
    """Act on each job whose wait is over."""
    for job in turn.meeting.jobs:
        while job.phase is not Phase.GIVEN_UP and turn.elapsed(
            _wait_ms(turn, job), since_ms=job.since_ms
        ):
            if job.phase is Phase.RUNNING:
                _notice_silence(turn, job)
            else:
                send(turn, job)


def _wait_ms(turn: Turn, job: Job) -> int:
    if job.phase is Phase.QUEUED:
        return turn.policy.resend_ms  # In case its command vanished.
    if job.phase is Phase.RUNNING:
        return turn.policy.dead_worker_ms
    if job.outage_since_ms is not None:
        return turn.policy.llm_retry_ms if job.kind is Kind.MINUTES else turn.policy.hosted_retry_ms
    # The delays can have been cut short, by a change of settings, since the job failed.
    delays_ms = _retry_delays_ms(turn, job)[: job.errors]
    return delays_ms[-1] if delays_ms else DELETE_RETRY_MS


def _retry_delays_ms(turn: Turn, job: Job) -> Sequence[int]:
    if job.kind is Kind.WEBHOOK:
        return turn.policy.webhook_retry_ms
    return turn.policy.window_retry_ms if job.kind is Kind.WINDOW else turn.policy.error_retry_ms


def outwait(turn: Turn, job: Job) -> None:
    """An outside model is away. That spends no attempts, but the wait has a limit."""
    job.attempt += 1
    if job.outage_since_ms is None:
        job.outage_since_ms = turn.meeting.now_ms
    limit_ms = turn.policy.llm_wait_ms if job.kind is Kind.MINUTES else turn.policy.hosted_wait_ms
    if turn.meeting.now_ms - job.outage_since_ms >= limit_ms:
        _out_of_attempts(turn, job, "the model stayed unreachable")
    else:
        _enter(turn, job, Phase.RETRYING)


def fail(turn: Turn, job: Job, error: str) -> None:
    job.outage_since_ms = None
    job.attempt += 1
    job.errors += 1
    if job.errors > len(_retry_delays_ms(turn, job)):
        _out_of_attempts(turn, job, error)
    else:
        _enter(turn, job, Phase.RETRYING)
    turn.meeting.retries += job.phase is Phase.RETRYING


def _notice_silence(turn: Turn, job: Job) -> None:
    """Kafka's outage sounds like a death. A reclaim can be refunded, but giving up is final."""
    if job.reclaims < turn.policy.reclaims or job.kind is Kind.DELETE:
        _reclaim(turn, job)
    elif not job.doubted or (turn.meeting.outage_over_at_ms or 0) > job.since_ms:
        _enter(turn, job, Phase.RUNNING)  # Kafka is up now, so a worker that lives will speak.
        job.doubted = True
    else:
        _reclaim(turn, job)


def _reclaim(turn: Turn, job: Job) -> None:
    job.unheard = [*job.unheard[-turn.policy.reclaims :], job.attempt]
    job.attempt += 1
    job.reclaims += 1
    turn.meeting.reclaims += 1
    if job.reclaims > turn.policy.reclaims:
        _out_of_attempts(turn, job, "its workers died")
    else:
        send(turn, job)


def _overdue(turn: Turn, job: Job) -> None:
    turn.alert("job_overdue", f"{job.id} makes no progress")
    job.attempt += 1
    job.overdues += 1
    if job.overdues > OVERDUE_REISSUES:
        _out_of_attempts(turn, job, "it makes no progress")
    else:
        send(turn, job)


def _out_of_attempts(turn: Turn, job: Job, reason: str) -> None:
    if job.kind is Kind.DELETE:  # Deletion is never given up.
        _enter(turn, job, Phase.RETRYING)
        return
    _enter(turn, job, Phase.GIVEN_UP)
    turn.messages.append(commands.JobGivenUp(meeting_id=turn.meeting.id, job=job.id, reason=reason))


def _enter(turn: Turn, job: Job, phase: Phase) -> None:
    job.phase, job.since_ms, job.waiting_for = phase, turn.meeting.now_ms, None
    job.doubted = False


def _command(meeting: Meeting, job: Job) -> commands.Command:
    ids: dict[str, Any] = {"meeting_id": meeting.id, "job": job.id, "attempt": job.attempt}
    match job.kind:
        case Kind.SPLIT:
            return commands.SplitUpload(**ids, run=job.run)
        case Kind.SEAL:
            return commands.SealMeeting(**ids, runs=len(meeting.runs))
        case Kind.ASSEMBLE:
            return commands.AssembleAudio(**ids, runs=len(meeting.runs))
        case Kind.SUBMIT:
            return commands.SubmitDiarization(**ids)
        case Kind.DIARIZE:
            return commands.Diarize(
                **ids,
                assembled_offsets_ms=meeting.assembled_offsets_ms,
                submission=meeting.submission if meeting.submitted_at_ms else None,
            )
        case Kind.MINUTES:
            return commands.GenerateMinutes(**ids, request=meeting.minutes_request)
        case Kind.WEBHOOK:
            assert job.announcement is not None
            return commands.DeliverWebhook(**ids, announcement=job.announcement)
        case Kind.DELETE | Kind.TRIM:
            return commands.DeleteAudio(
                **ids,
                windows=[run.windows for run in meeting.runs],
                lost=meeting.lost_windows,
                redone=[window for run in meeting.runs for window in run.redone],
                erased=meeting.erased,
                revisions=[run.revision for run in meeting.runs],
                spare_chunks=job.kind is Kind.TRIM,
            )
        case Kind.WINDOW | Kind.FINALIZE:
            assert job.window is not None
            run = meeting.runs[job.run]
            queue = commands.TranscribeUploadWindow if run.is_upload else commands.TranscribeWindow
            return (commands.FinalizeWindow if job.kind is Kind.FINALIZE else queue)(
                **ids,
                run=run.index,
                window=job.window,
                revision=job.revision,
                window_ms=meeting.window_ms,
                is_tail=job.window == run.tail,
                through_seq=run.highest_seq,
            )
        case _:
            assert_never(job.kind)
