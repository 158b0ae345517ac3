"""The simulator can fail: with any one guard of the rules broken, an invariant says so."""

import inspect
import textwrap
from itertools import count, islice

import pytest

from lastword.streams.meeting import (
    deletion,
    ending,
    jobs,
    keeping,
    runs,
    speakers,
    watchdogs,
    webhooks,
    windows,
)
from lastword.streams.meeting.decide import _record, decide
from lastword.streams.meeting.row import Meeting
from lastword.streams.meeting.turn import Turn
from tests.simulation import invariants
from tests.simulation.world import World

EARLY = invariants.no_deletion_before_transcription_is_complete
UNACCOUNTED = invariants.every_millisecond_is_accounted_for_once
RESTLESS = invariants.every_meeting_comes_to_rest_with_its_audio_deleted
SPENT = invariants.waiting_spends_no_attempts
MISKEPT = invariants.kept_audio_stays_for_as_long_as_was_said
UNTOLD = invariants.each_webhook_is_true_and_gets_through
IRREPRODUCIBLE = invariants.replay_gives_the_same_state

MAX_MEETINGS = 10_000

# Each guard: the invariant that needs it, its function, its text, and what breaks it.
GUARDS = {
    "completion needs the seal": (
        EARLY, Meeting.transcription_complete.fget, "and self.sealed", ""),
    "completion needs every window": (
        EARLY, Meeting.transcription_complete.fget, "and not self.unsettled_windows", ""),
    "deletion waits for diarization": (
        EARLY, Meeting.audio_is_needed.fget, "and self.diarized", ""),
    "diarization waits for its result": (
        EARLY, speakers.diarize_when_transcribed, "job.phase is Phase.GIVEN_UP", "True"),
    "the audio waits for pyannoteAI": (
        EARLY, speakers._next_step, "policy.hosted_wait_ms", "0"),
    "the seal counts chunks whose events were lost": (
        EARLY, ending.reconcile, "in sealed.runs", "in ()"),
    "the seal waits for an upload to be split": (
        EARLY, ending._nothing_to_wait_for, "job.in_flight", "False"),
    "the seal is told which runs are known": (
        EARLY, jobs._command, "SealMeeting(**ids, runs=len(meeting.runs))",
        "SealMeeting(**ids, runs=99)"),
    "an upload calls off the seal": (
        EARLY, runs.add_upload, "turn.meeting.drop_jobs(Kind.SEAL)", "pass"),
    "a window with a hole is held": (
        EARLY, windows._has_hole, "in missing", "in ()"),
    "new audio unsettles the old tail": (
        EARLY, windows.add_audio, "unsettle(meeting, run, touched)",
        "unsettle(meeting, run, touched - set(range(run.windows)))"),
    "only the current revision settles a window": (
        EARLY, windows._job_id, "-r{revision}", ""),
    "a window that was given up gets a last try": (
        EARLY, ending.finalize, "if job.kind is Kind.FINALIZE]", "if job.window is not None]"),
    "the maximum age is counted from the first audio": (
        EARLY, watchdogs.enforce_max_audio_age, "meeting.first_audio_at_ms)", "0)"),
    "the deleter is told which windows to look for": (
        UNACCOUNTED, jobs._command, "run.windows for", "0 for"),
    "the deleter is told which transcripts are void": (
        UNACCOUNTED, jobs._command, "in run.redone", "in ()"),
    "an upload that comes too late is reported": (
        UNACCOUNTED, runs.add_unheard_upload, "= True", "= False"),
    "a refused deletion has windows transcribed again": (
        RESTLESS, deletion.refused, "in refusal.missing:", "in ():"),
    "a lost command is sent again": (
        RESTLESS, jobs.watch, "is not Phase.GIVEN_UP", "in (Phase.RUNNING, Phase.RETRYING)"),
    "a dead worker's job is reclaimed": (
        RESTLESS, jobs.watch, "is not Phase.GIVEN_UP", "in (Phase.QUEUED, Phase.RETRYING)"),
    "deletion is never given up": (
        RESTLESS, jobs._out_of_attempts, "job.kind is Kind.DELETE", "False"),
    "an idle meeting is ended": (
        RESTLESS, watchdogs.end_idle_meeting, "ending.end(meeting)", "pass"),
    "a window that fails its last try is a gap": (
        RESTLESS, ending.finalize, "windows.record_as_gap(meeting, job)", "pass"),
    "a seal that is given up stops transcription": (
        RESTLESS, ending.fail_when_given_up, "_stop_transcribing(meeting)", "pass"),
    "a meeting goes on without speakers": (
        RESTLESS, speakers.diarize_when_transcribed, "job.phase is Phase.GIVEN_UP", "False"),
    "pyannoteAI is not waited for without end": (
        RESTLESS, speakers._next_step, "policy.hosted_wait_ms", "10**12"),
    "kept audio has a deadline": (
        RESTLESS, keeping.keep_for_review, " or turn.elapsed(0, since_ms=limit_ms)", ""),
    "the earliest deadline sets the timer": (
        RESTLESS, Turn.elapsed, "self.meeting.wake_at_ms = ", "_ = "),
    "a job that is handed back has not failed": (
        SPENT, jobs.hear, "job.attempt += 1", "job.errors += 1"),
    "a queued job is not reclaimed": (
        SPENT, jobs.watch, "is Phase.RUNNING", "is not Phase.RETRYING"),
    "a heartbeat renews a job's lease": (
        SPENT, jobs.hear, "_enter(turn, job, Phase.RUNNING)", "job.phase = Phase.RUNNING"),
    "a slow job is not overdue": (
        SPENT, jobs.hear, ">= turn.policy.overdue_ms", "> 0 or report.waiting_for"),
    "a report about an old attempt is ignored": (
        SPENT, jobs.reported_on, "if report.attempt == job.attempt else None", ""),
    "a worker that speaks again is refunded": (
        SPENT, jobs.reported_on, "job.reclaims -= 1", "pass"),
    "the last worker gets a second wait": (
        SPENT, jobs._notice_silence, "job.reclaims < turn.policy.reclaims", "True"),
    "a deletion that was refused cannot pass when repeated": (
        SPENT, jobs._command, "[run.revision for", "[99 for"),
    "the minutes model's outage is waited out": (
        SPENT, jobs.outwait, "turn.policy.llm_wait_ms", "0"),
    "pyannoteAI's outage is waited out": (
        SPENT, speakers.outwait, "jobs.outwait(turn, job)", "jobs.fail(turn, job, '')"),
    "a webhook has retries of its own": (
        SPENT, jobs._retry_delays_ms, "job.kind is Kind.WEBHOOK", "False"),
    "kept audio is not deleted": (
        MISKEPT, deletion.delete_when_done, "or meeting.audio_is_kept", ""),
    "trimming spares the chunks": (
        MISKEPT, jobs._command, "job.kind is Kind.TRIM", "False"),
    "confirming ends the keeping": (
        MISKEPT, _record, "keeping.stop(meeting)", "pass"),
    "the owner can end the keeping": (
        MISKEPT, ending.abandon, "keeping.stop(meeting)", "pass"),
    "the maximum age ends the keeping": (
        MISKEPT, keeping._limit_ms, "max_age_ms is None", "True"),
    "the alert counts from the end of the keeping": (
        MISKEPT, watchdogs.alert_on_held_audio, "meeting.kept_until_ms or 0", "0"),
    "a webhook is announced once": (
        UNTOLD, webhooks.announce, "[*others, job_id]", "others"),
    "only the webhooks that were asked for are sent": (
        UNTOLD, webhooks.announce, "event in turn.policy.webhook_events", "True"),
    "minutes that failed are not ready": (
        UNTOLD, webhooks._reached, " and not meeting.minutes_problem", ""),
    "the rules leave their input alone": (
        IRREPRODUCIBLE, decide, "meeting.copy()", "meeting"),
    "the rules read no clock": (
        IRREPRODUCIBLE, decide, "event.at_ms)",
        "event.at_ms + __import__('time').perf_counter_ns() // 1000 % 97)"),
}  # fmt: skip

# Few meetings need these guards, so to save time the search starts at one that is known to.
FIRST_SEEDS = {
    "the seal is told which runs are known": 3648,
    "only the current revision settles a window": 450,
    "an upload that comes too late is reported": 1247,
    "a refused deletion has windows transcribed again": 91,
    "the last worker gets a second wait": 2803,
    "a deletion that was refused cannot pass when repeated": 27100,
    "a window with a hole is held": 596,
    "the deleter is told which transcripts are void": 204,
    "the maximum age ends the keeping": 1501,
    "minutes that failed are not ready": 865,
}


def rewritten(function, old, new):
    source = textwrap.dedent(inspect.getsource(function)).removeprefix("@property\n")
    assert source.count(old) == 1, f"{function.__name__} has changed: name its guard again"
    scope = {}
    exec(source.replace(old, new), function.__globals__, scope)
    return scope[function.__name__].__code__


@pytest.mark.parametrize("guard", GUARDS)
def test_a_broken_guard_is_caught(guard, monkeypatch):
    invariant, function, old, new = GUARDS[guard]
    with monkeypatch.context() as patch:
        patch.setattr(function, "__code__", rewritten(function, old, new))
        seeds = islice(count(FIRST_SEEDS.get(guard, 0)), MAX_MEETINGS)
        failing = (s for s in seeds if invariants.violations(World(s), [invariant]))
        seed = next(failing, None)
    assert seed is not None, f"{invariant.__name__} holds without this guard"
    assert not invariants.violations(World(seed)), "that meeting fails with the guard too"
