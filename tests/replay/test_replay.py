"""`lastword replay` on the real stack. The tests that take away part of the log come last."""

import re
from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

import pytest

from lastword.schemas.codec import encode
from lastword.schemas.topics import Topic
from lastword.storage.kafka import Bus
from lastword.streams.meeting import RowRestored
from lastword.streams.meeting.row import Phase
from tests.api import audio_files, notices
from tests.chat_server import ChatServer
from tests.integration.conftest import IMPATIENT
from tests.integration.saboteur import Saboteur, hum
from tests.replay.operator_site import Site
from tests.waiting import eventually

NOTHING = re.compile(r"^0 (to apply|applied), \d+ left as they are, 0 cannot be done\.$", re.M)


@pytest.fixture(scope="module")
def site(install):
    roles = ["gateway", "housekeeping", "minutes"]
    settings = IMPATIENT | {"llm_model": "stand-in", "window_retry_s": (0.1,), "dead_worker_s": 20}
    with (
        ChatServer() as chat,
        install(roles, llm_url=chat.url, **settings) as stack,
        Saboteur().working(stack.settings) as recogniser,
    ):
        site = Site(stack, chat, recogniser)
        site.start_stream()
        try:
            stack.wait_until_listening()
            yield site
        finally:
            site.stop_stream()


def substance(row):
    """A row, less the marks that the passing of time and the restoring itself leave on it."""
    status = replace(row.status, version=0)
    return replace(row, now_ms=0, log_offset=0, outage_over_at_ms=None, status=status)


def shown(meeting):
    return {name: value for name, value in meeting.export().items() if name != "notices"}


def heard_ms(export):
    return sum(line["end_ms"] - line["start_ms"] for line in export["segments"])


@pytest.fixture(scope="module")
def disaster(site):
    """The changelog and the status rows are wiped, life goes on, and then comes the rebuild."""
    finished, erased = site.finished(), site.finished()
    failed, out_of_quota = site.finished("wrong_key"), site.finished("openai_quota")
    first_line = finished.export()["segments"][0]["id"]
    finished.do("PATCH", f"/segments/{first_line}", text="Corrected.")
    finished.do("POST", "/minutes/items", section="decisions", text="Mine.", evidence=[first_line])
    finished.do("POST", "/confirm")
    erased.do("DELETE")
    eventually(lambda: (row := site.row(erased)).erased and not row.jobs)
    recording, chunks = site.stack.api.create(), hum(14)
    run = recording.record(chunks[:6])
    recording.until(lambda it: it["progress"]["settled"] == 1)

    at_rest = [finished, failed, out_of_quota]
    everyone = [*at_rest, erased, recording]
    rows = {meeting.id: site.wait_for_commit(meeting) for meeting in everyone}
    exports = {meeting.id: shown(meeting) for meeting in at_rest}
    healthy = site.replay("rebuild")
    model_calls = len(site.chat.requests)

    site.stop_stream()
    site.wipe(Topic.TABLE)
    site.sql("UPDATE meetings SET status = NULL")
    # Under these, the failed meeting's minutes would still have a retry left.
    site.start_stream(LASTWORD_ERROR_RETRY_S="[0.1, 0.1, 0.1]")
    for seq in range(6, 10):
        assert recording.put(run, seq, chunks[seq]).status_code == 204
    half_a_row = site.settle(recording)

    dry_run = site.replay("rebuild")
    after_dry_run = [site.row(meeting) for meeting in at_rest], finished.get()
    applied = site.replay("rebuild", "--apply")
    restored = {meeting.id: site.settle(meeting) for meeting in everyone}
    audio_while_recording = audio_files(site.stack, recording)
    for seq in range(10, 14):
        assert recording.put(run, seq, chunks[seq]).status_code == 204
    recording.end(chunks)
    completed = recording.finished()
    model_calls_since = len(site.chat.requests) - model_calls
    return SimpleNamespace(**locals())


def test_a_healthy_table_differs_in_nothing_from_the_log(disaster):
    assert disaster.healthy == "0 to apply, 5 left as they are, 0 cannot be done.\n"


def test_a_dry_run_lists_the_differences_and_changes_nothing(disaster):
    assert f"{disaster.failed.id}: failed, from its events\n    the row is" in disaster.dry_run
    assert "row.runs.0.stretches.0.first_seq: 6 -> 0" in disaster.dry_run
    assert "5 to apply" in disaster.dry_run
    rows, view = disaster.after_dry_run
    assert (rows, view["transcript_complete"]) == ([None] * 3, False)


def test_the_same_meetings_are_restored_after_the_table_and_the_statuses_are_wiped(site, disaster):
    assert "5 applied" in disaster.applied
    for meeting in [*disaster.at_rest, disaster.erased]:
        assert substance(disaster.restored[meeting.id]) == substance(disaster.rows[meeting.id])
    for meeting in disaster.at_rest:
        assert shown(meeting) == disaster.exports[meeting.id]
    states = [meeting.get()["state"] for meeting in disaster.at_rest]
    assert states == ["confirmed", "failed", "awaiting_review"]
    assert NOTHING.search(site.replay("rebuild"))


def test_a_meeting_that_was_still_recording_completes_with_no_segment_doubled(disaster):
    assert (disaster.half_a_row.runs[0].chunks, disaster.completed["gaps"]) == (4, [])
    assert disaster.restored[disaster.recording.id].runs[0].chunks == 10
    assert [line["id"] for line in disaster.completed["segments"]] == [
        f"0-{window}-0" for window in range(4)
    ]
    assert heard_ms(disaster.completed) == pytest.approx(14_000, abs=100)


def test_replay_deletes_no_audio_early(site, disaster):
    assert disaster.audio_while_recording
    [command] = site.messages(Topic.AUDIO_DELETE, disaster.recording)
    assert (command.windows, command.lost) == ([4], [])

    # Not even from a command that the rules have never sent.
    meeting = site.stack.api.create()
    meeting.record(hum(2))
    site.settle(meeting)
    stale = replace(command, meeting_id=meeting.id, windows=[])
    # It lies in a topic that no worker reads here, so only a replay could bring it to the deleter.
    site.produce(Topic.DIARIZE, f"{meeting.id}/{stale.job}", encode(stale), 0)
    assert NOTHING.search(site.replay("reprocess", "diarize", "--apply"))
    assert NOTHING.search(site.replay("reprocess", "audio-delete", "--apply"))
    assert site.messages(Topic.AUDIO_DELETE, meeting) == []
    assert audio_files(site.stack, meeting)


def test_replay_overwrites_no_edit_and_says_that_the_audio_is_gone(site, disaster):
    meeting, calls = disaster.finished, site.recogniser.calls
    for topic in ("window-transcribe", "tail-finalize", "minutes-generate"):
        output = site.replay("reprocess", topic, "--meeting", meeting.id, "--apply", "--call-model")
        assert NOTHING.search(output)
        assert ("its audio has been deleted" in output) == (topic != "minutes-generate")
    export = meeting.export()
    assert export["segments"][0]["text"] == "Corrected."
    assert [item["text"] for item in export["minutes"]["decisions"]] == ["Mine."]
    assert site.recogniser.calls == calls


def test_replay_calls_no_model_unasked(site, disaster):
    assert disaster.model_calls_since == 1  # For the meeting that was still recording.
    assert "minutes_quota" in notices(disaster.out_of_quota.get())
    assert "add --call-model" in site.replay("dead-letters", "--apply")
    assert NOTHING.search(site.replay("reprocess", "minutes-generate", "--apply"))
    assert site.settle(disaster.failed).failure == "minutes"
    assert len(site.messages(Topic.MINUTES_GENERATE, disaster.failed)) == 3


def test_replay_revives_no_erased_meeting(site, disaster):
    erased = disaster.erased
    for topic in ("meeting-events", "meeting-status", "tail-finalize"):
        output = site.replay("reprocess", topic, "--meeting", erased.id, "--apply")
        assert NOTHING.search(output)
    assert "the meeting has been erased" in output
    assert site.row(erased).erased
    assert (erased.call("GET").status_code, audio_files(site.stack, erased)) == (404, [])


def test_the_timeline_shows_the_decisions_as_they_were_made(site, disaster):
    timeline = site.replay("show", disaster.failed.id)
    story = [
        "MeetingCreated",
        "chunks",
        "-> window-transcribe window-0-0",
        "EndRequested last_seq=",
        "-> audio-delete",
        "MinutesFailed",
        "-> dead-letters job=minutes-0",
        "-> status failed",
        "RowRestored",
    ]
    assert re.search(".*".join(story), timeline, re.S), timeline
    assert "diarize" not in timeline  # As it would be, under this shell's settings.
    everything = site.replay("show", disaster.failed.id, "--all")
    assert timeline.count("ChunkStored") < everything.count("ChunkStored") == len(hum(6))


def test_minutes_that_were_given_up_are_written_when_asked_for(site):
    meeting = site.finished("wrong_key")
    only = "dead-letters", "--meeting", meeting.id, "--call-model"
    assert "minutes-0 would be sent again" in site.replay(*only)
    assert site.settle(meeting).failure == "minutes"
    assert "minutes-0 is sent again" in site.replay(*only, "--apply")
    assert meeting.until(lambda it: it["state"] == "awaiting_review")["minutes"]["summary"]
    site.settle(meeting)
    assert "it has since been done" in site.replay(*only, "--apply")


def test_a_window_that_was_given_up_runs_again_only_while_its_audio_is_there(site):
    site.recogniser.before = lambda _: 1 / 0
    try:
        lost, meeting = site.ended(3), site.stack.api.create()
        meeting.record(hum(6))
        lost.finished()
        eventually(lambda: [job.phase for job in site.settle(meeting).jobs] == [Phase.GIVEN_UP])
    finally:
        site.recogniser.before = lambda _: None
    assert "is sent again" in site.replay("dead-letters", "--meeting", meeting.id, "--apply")
    assert len(meeting.until(lambda it: it["progress"]["settled"] == 1)["segments"]) == 1
    output = site.replay("dead-letters", "--meeting", lost.id, "--apply", exit_code=1)
    assert "it cannot run again: its audio has been deleted" in output


def test_a_job_that_still_waits_is_sent_again_from_an_offset_or_a_time(site):
    meeting = site.stack.api.create()
    began = datetime.now().astimezone().isoformat()
    meeting.upload(b"".join(hum(2))).raise_for_status()  # No worker splits uploads here.
    [record] = eventually(lambda: site.records(Topic.UPLOAD_SPLIT, meeting))
    site.settle(meeting)
    again = "reprocess", "upload-split"
    assert NOTHING.search(site.replay(*again, "--offset", str(record.offset + 1)))
    assert NOTHING.search(site.replay(*again, "--since", "2999-01-01"))
    assert "1 to apply" in site.replay(*again, "--offset", f"{record.partition}:{record.offset}")
    assert "split-0 is sent again" in site.replay(*again, "--since", began, "--apply")
    first, second = site.messages(Topic.UPLOAD_SPLIT, meeting)
    assert first == second


def test_a_rejected_message_is_listed_and_looked_at_again(site):
    meeting = site.finished()
    last = site.records(Topic.EVENTS, meeting)[-1]
    site.produce(Topic.EVENTS, meeting.id, b"noise", last.partition)
    listing = eventually(
        lambda: "Undecodable" in (it := site.replay("dead-letters", exit_code=None)) and it
    )
    assert "it is still not a known Event" in listing
    assert "rejected" in site.replay("show", meeting.id)


def test_a_chunk_that_arrives_during_a_rebuild_is_not_lost(site, monkeypatch):
    meeting, chunks = site.stack.api.create(), hum(3)
    run = meeting.record(chunks[:2])
    site.settle(meeting)
    shown_state = "SELECT status->>'state' FROM meetings WHERE id = %s"
    eventually(lambda: site.sql(shown_state, meeting.id) == [("in_progress",)])
    site.sql("UPDATE meetings SET status = NULL WHERE id = %s", meeting.id)
    publish, late = Bus.publish, [chunks[2]]

    def overtaken(bus, *messages):
        if late and any(isinstance(message, RowRestored) for message in messages):
            meeting.put(run, 2, late.pop()).raise_for_status()
        publish(bus, *messages)

    monkeypatch.setattr(Bus, "publish", overtaken)
    assert "1 applied" in site.replay("rebuild", "--meeting", meeting.id, "--apply")
    rows = [it.row for it in site.messages(Topic.EVENTS, meeting) if isinstance(it, RowRestored)]
    assert [row.runs[0].chunks for row in [*rows, site.settle(meeting)]] == [2, 3, 3]


def test_a_status_of_too_high_a_version_is_overtaken(site):
    meeting = site.finished()
    site.sql(
        """UPDATE meetings SET status = status || '{"version": 999}' WHERE id = %s""", meeting.id
    )
    assert "1 applied" in site.replay("rebuild", "--meeting", meeting.id, "--apply")
    meeting.do("POST", "/minutes/regenerate")
    assert meeting.finished()["state"] == "awaiting_review"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("show nobody", "The log has no events of nobody"),
        ("rebuild --meeting nobody", "There is no meeting nobody"),
        ("reprocess chat", "The topic must be one of"),
        ("reprocess diarize --offset 9:0", "diarize has no partition 9"),
        ("reprocess diarize --offset -1", "--offset takes a number"),
        ("reprocess diarize --since noon", "--since takes a time"),
        ("reprocess diarize --since 2027-01-01 --offset 0", "Give --offset or --since"),
    ],
)
def test_a_mistake_gets_one_line(site, arguments, complaint):
    [line] = site.replay(*arguments.split(), exit_code=1).splitlines()
    assert line.startswith(f"lastword: {complaint}")


def forget_row_and_status(site, meeting):
    site.produce(Topic.TABLE, meeting.id, None, site.settle(meeting).log_partition)
    site.sql("UPDATE meetings SET status = NULL WHERE id = %s", meeting.id)


def test_no_row_is_built_that_contradicts_postgresql_when_the_settings_are_gone(site):
    meeting = site.finished()
    site.wait_for_commit(meeting)
    forget_row_and_status(site, meeting)
    site.wipe(Topic.POLICIES)
    output = site.replay("rebuild", "--meeting", meeting.id, "--apply", exit_code=1)
    assert "cannot be rebuilt: by its events it would wait for work on the audio" in output
    assert site.row(meeting) is None


def test_no_row_is_built_from_half_a_history(site):
    meeting = site.finished()
    before = shown(meeting)
    site.wait_for_commit(meeting)
    site.expire_events_before(site.records(Topic.EVENTS, meeting)[3])
    assert NOTHING.search(site.replay("rebuild", "--meeting", meeting.id))
    forget_row_and_status(site, meeting)

    output = site.replay("rebuild", "--meeting", meeting.id, "--apply", exit_code=1)
    assert "what lay before offset" in output
    assert "cannot be rebuilt: its first events are gone from the log" in output
    assert site.row(meeting) is None
    assert "Its first events are gone" in site.replay("show", meeting.id)

    site.replay("reprocess", "meeting-status", "--meeting", meeting.id, "--apply")
    assert shown(meeting) == before
