"""What must hold for every meeting. Each is judged by the world's truth, not by the row."""

from dataclasses import replace
from math import inf

from lastword.gateway.timeline import Timeline
from lastword.schemas import commands, events
from lastword.schemas.codec import decode, encode
from lastword.schemas.vocabulary import State, WebhookEvent
from lastword.storage.runs import RunRow
from lastword.streams.meeting import Meeting, decide
from tests.simulation.clock import DAY
from tests.simulation.spans import joined, within, without
from tests.simulation.truth import Harm

RESTING = (State.AWAITING_REVIEW, State.CONFIRMED, State.FAILED)


def no_deletion_before_transcription_is_complete(world):
    """By the first `audio-delete`, the work is done on all audio that was ever acknowledged."""
    truth = world.truth
    at_ms = next((at_ms for at_ms, _ in _sent(world, commands.DeleteAudio)), None)
    if at_ms is None or _given_up(world, at_ms):
        return
    for run in range(len(world.storage.runs)):
        heard = [
            span
            for stored_at_ms, transcript in truth.transcripts
            if stored_at_ms <= at_ms and transcript.row.run == run
            for span in transcript.heard
        ]
        unheard = without(_acknowledged(world, run), heard + _beyond_saving(world, run, at_ms))
        assert not unheard, f"{unheard} of run {run} had not been transcribed"

    if world.policy.diarizer != "none" and truth.acknowledged and truth.diarized_at_ms > at_ms:
        excuses = commands.AssembleAudio | commands.Diarize | commands.SplitUpload
        assert _out_of_attempts(world, excuses | commands.SubmitDiarization, at_ms) or any(
            _outwaited(world, job, at_ms) for job in truth.model_away_ms if "minutes" not in job
        ), "diarization was not over"


def every_millisecond_is_accounted_for_once(world):
    """It is in one transcript or in one reported gap, and a gap has a real cause."""
    storage = world.storage
    if storage.erased or not storage.released:
        return
    timeline = _timeline(storage)
    reported = [(gap.start_ms, gap.end_ms) for gap in timeline.gaps()]
    for run, shown in zip(storage.runs, timeline.runs(), strict=True):
        index, offset_ms = shown.run, shown.offset_ms
        gaps = [(start - offset_ms, end - offset_ms) for start, end in reported]
        gaps = within(gaps, 0, shown.duration_ms)
        heard = [s for t in storage.transcripts.values() if t.row.run == index for s in t.heard]
        acknowledged = _acknowledged(world, index)

        accounted = heard + gaps
        assert _length_ms(accounted) == _length_ms(joined(accounted)), (
            f"run {index} is counted twice: transcribed {heard}, gaps {gaps}"
        )
        unreported = without(acknowledged, accounted)
        if run.upload and storage.status and storage.status.upload_unfinished:
            unreported = within(unreported, 0, run.duration_ms)  # Nobody knows the file's length.
        elif not run.placed and gaps:
            unreported = []  # Without a header, the gap's length is a guess.
        assert not unreported, f"{unreported} of run {index} has no transcript and is no gap"

        if not _given_up(world, inf):
            needless = without(acknowledged, heard + _beyond_saving(world, index, inf))
            assert not needless, f"{needless} of run {index} could have been transcribed"


def every_meeting_comes_to_rest_with_its_audio_deleted(world):
    storage = world.storage
    assert not world.stream.errors, f"the rules raised {world.stream.errors[0]!r}"
    assert world.came_to_a_stop, "it never stops"
    last_ms = world.stream.decisions[-1][0]
    patience_ms = 5 * DAY + (world.keep_audio_ms or 0)
    assert last_ms < world.faults.over_at_ms + patience_ms, "it stops long after the faults do"
    assert not storage.objects, f"{len(storage.objects)} objects are left"
    assert storage.sealed, "it still takes audio"
    if not storage.erased:
        assert storage.status.state in RESTING, f"it stays {storage.status.state}"
        assert storage.status.audio_deleted_at_ms, "it does not say that the audio is deleted"


def waiting_spends_no_attempts(world):
    """A job's counts, and its end, are covered by the harm that it has really come to."""
    count = world.truth.count
    for offset, (at_ms, row, _) in enumerate(world.stream.decisions):
        for job in row.jobs if row else ():
            if job.errors or job.overdues or job.reclaims:
                assert job.errors <= count(job.id, Harm.ERROR, at_ms), f"{job} had fewer errors"
                assert job.overdues <= count(job.id, Harm.HANG, at_ms), f"{job} hung less often"
                # A worker that is cut off may be taken for dead, but only until it speaks.
                cut_off = world.truth.cut_off[job.id]
                mute = {c.attempt for c in cut_off if c.from_offset <= offset < c.until_offset}
                silent = count(job.id, Harm.SILENCE, at_ms) + len(mute)
                assert job.reclaims <= silent, f"{job} had fewer silent workers"

    for at_ms, letter in _sent(world, commands.JobGivenUp):
        if not _outwaited(world, letter.job, at_ms):
            assert _is_spent(world, letter.job, at_ms), f"{letter.job} had attempts left"


def kept_audio_stays_for_as_long_as_was_said(world):
    """Until it is confirmed or its time is up, with no alert meanwhile, and no longer."""
    truth, policy, statuses = world.truth, world.policy, _sent(world, commands.MeetingStatus)
    ended_at_ms = next((status.ended_at_ms for _, status in statuses if status.ended_at_ms), None)
    if not (world.keep_audio_ms and ended_at_ms):
        assert not any(status.audio_is_kept for _, status in statuses), "nobody asked for that"
        return
    limit_ms = ended_at_ms + world.keep_audio_ms
    for at_ms, job in _sent(world, commands.DeleteAudio):
        if any(job.windows) and not job.spare_chunks and not _given_up(world, at_ms):
            assert at_ms >= min(limit_ms, truth.confirmed_at_ms), "it went early"

    is_over = False
    for event, (_, row, sent) in zip(world.stream.log, world.stream.decisions, strict=False):
        endings = events.MeetingConfirmed | events.AudioAbandoned | events.MeetingErased
        is_over |= isinstance(event, endings) or event.at_ms >= limit_ms
        if row.status and row.status.audio_is_kept and not row.erased:
            assert not is_over, f"it is still kept after {event}"
            assert not row.status.audio_overdue, "it is kept on purpose, and said to be overdue"
            if policy.max_audio_age_ms and row.first_audio_at_ms:
                assert event.at_ms < row.first_audio_at_ms + policy.max_audio_age_ms, "it is old"
        if any(isinstance(it, commands.Alert) and it.code == "audio_overdue" for it in sent):
            assert row.now_ms >= (row.kept_until_ms or 0) + policy.audio_alert_ms, "an early alert"


def each_webhook_is_true_and_gets_through(world):
    """Or is dead-lettered. Its attempts all say the same, and end once one has been accepted."""
    said, accepted = {}, set()
    statuses = {status.version: status for _, status in _sent(world, commands.MeetingStatus)}
    for event, (_, _, sent) in zip(world.stream.log, world.stream.decisions, strict=False):
        if isinstance(event, events.WebhookDelivered):
            accepted.add(event.job)
        for job in (job for job in sent if isinstance(job, commands.DeliverWebhook)):
            news = job.announcement
            assert job.job not in accepted, f"{job.job} is sent again"
            assert said.setdefault(job.job, news) == news, f"{job.job} has changed"
            assert news.event in world.policy.webhook_events, f"{job.job} was not asked for"
            assert news.event in _true_of(statuses[news.status_version]), f"{job.job} is untrue"

    if not world.storage.erased:
        given_up = {letter.job for _, letter in _sent(world, commands.JobGivenUp)}
        latest = {news.event: job for job, news in said.items()}
        for event in _true_of(world.storage.status) & set(world.policy.webhook_events):
            if event is not WebhookEvent.SPEAKERS_READY or world.stream.row.speakers:
                assert latest.get(event) in {*world.truth.delivered, *given_up}, f"no {event}"


def replay_gives_the_same_state(world):
    """The log alone gives the same rows and messages, also from a row that has been stored."""
    stream, row = world.stream, None
    restart = world.rng.randrange(len(stream.log))
    for offset, (event, decision) in enumerate(zip(stream.log, stream.decisions, strict=False)):
        if offset == restart and row:
            row = decode(encode(row), Meeting)
        row, messages = decide(row, event, world.policy)
        assert messages == decision[2], f"event {offset} gives other messages"
    assert row == stream.row, "it ends in another row"


INVARIANTS = (
    no_deletion_before_transcription_is_complete,
    every_millisecond_is_accounted_for_once,
    every_meeting_comes_to_rest_with_its_audio_deleted,
    waiting_spends_no_attempts,
    kept_audio_stays_for_as_long_as_was_said,
    each_webhook_is_true_and_gets_through,
    replay_gives_the_same_state,
)


def violations(world, invariants=INVARIANTS):
    found = {}
    for invariant in invariants:
        try:
            invariant(world)
        except AssertionError as violation:
            found[invariant.__name__] = str(violation)
    return found


def _sent(world, kind):
    return [(at, m) for at, _, sent in world.stream.decisions for m in sent if isinstance(m, kind)]


def _true_of(status):
    diarized = status.transcript_complete and status.state is not State.DIARIZING
    in_review = status.state in (State.AWAITING_REVIEW, State.CONFIRMED)
    holds = {
        WebhookEvent.TRANSCRIPT_COMPLETE: status.transcript_complete,
        WebhookEvent.SPEAKERS_READY: diarized and not status.speakers_problem,
        WebhookEvent.MINUTES_READY: in_review and not status.minutes_problem,
        WebhookEvent.AUDIO_DELETED: status.audio_deleted_at_ms,
        WebhookEvent.FAILED: status.state is State.FAILED,
    }
    return {event for event in holds if holds[event]}


def _outwaited(world, job, by_ms):
    """An outside model has been away for as long as this job waits."""
    policy, away_ms = world.policy, world.truth.model_away_ms.get(job)
    limit_ms = policy.llm_wait_ms if job.startswith("minutes") else policy.hosted_wait_ms
    return away_ms and by_ms - away_ms[0] >= limit_ms


def _acknowledged(world, run):
    return [(c.start_ms, c.end_ms) for c in world.truth.acknowledged if c.run == run]


def _length_ms(spans):
    return sum(end - start for start, end in spans)


def _given_up(world, by_ms):
    """The three ways in which all of a meeting's audio may go untranscribed."""
    truth, max_age_ms = world.truth, world.policy.max_audio_age_ms
    by_ms = min(by_ms, world.stream.decisions[-1][0])
    return (
        truth.given_up_at_ms <= by_ms
        or (max_age_ms and truth.first_audio_at_ms + max_age_ms <= by_ms)
        or _out_of_attempts(world, commands.SealMeeting, by_ms)
    )


def _beyond_saving(world, run, by_ms):
    """The windows whose last try has failed, and the rest of a file that could not be split."""
    storage, spans = world.storage, []
    for job in _out_of_attempts(world, commands.FinalizeWindow | commands.SplitUpload, by_ms):
        if job.run == run and isinstance(job, commands.SplitUpload):
            spans.append((storage.runs[run].duration_ms, inf))
        elif job.run == run:
            end_ms = inf if job.is_tail else storage.cut_ms(run, job.window + 1)
            spans.append((storage.cut_ms(run, job.window), end_ms))
    return spans


def _out_of_attempts(world, kind, by_ms):
    return [
        command
        for job, harms in world.truth.harms.items()
        for command in [c for at_ms, _, c in harms if at_ms <= by_ms and isinstance(c, kind)][-1:]
        if _is_spent(world, job, by_ms)
    ]


def _is_spent(world, job, by_ms):
    policy = world.policy
    retries = policy.webhook_retry_ms if job.startswith("webhook") else policy.error_retry_ms
    allowed = {Harm.ERROR: len(retries), Harm.HANG: 1, Harm.SILENCE: policy.reclaims}
    return any(world.truth.count(job, harm, by_ms) > most for harm, most in allowed.items())


def _timeline(storage):
    """What the production gateway shows of these rows."""
    blank = RunRow("m", 0, "", None, False, None, -1, 0, "no clock time", None)
    runs = [
        replace(
            blank,
            run=index,
            last_seq=run.last_seq,
            highest_seq=max(run.chunks, default=-1),
            duration_ms=run.duration_ms,
        )
        for index, run in enumerate(storage.runs)
    ]
    windows = [storage.transcripts[key].row for key in sorted(storage.transcripts)]
    return Timeline(runs, windows, complete=True)
