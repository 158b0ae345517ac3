"""Metrics, logs, the sweep and health, on a running stack."""

import json
from dataclasses import replace

import pytest

from lastword.gateway.metrics.catalogue import Metric
from lastword.schemas.commands import MessageRejected
from lastword.storage import meetings, tallies
from lastword.storage.services import connect
from tests.api import audio_files
from tests.integration.saboteur import Saboteur, hum
from tests.operations.scraping import scrape
from tests.waiting import eventually

COUNTED_ONCE = (
    "end_to_transcript_seconds_count recording",
    "end_to_deletion_seconds_count recording",
    "end_to_deletion_seconds_bucket +Inf recording",
    "meetings_with_gaps_total",
    "retries_total",
)


@pytest.fixture(scope="module")
def services(stack):
    with connect(stack.settings) as services:
        yield services


@pytest.fixture(scope="module")
def troubled(stack):
    """A meeting that waits for a recogniser, lacks a second of audio, and has one job fail."""
    meeting, chunks = stack.api.create(title="Confidential"), hum(6)
    meeting.record(chunks, order=[seq for seq in range(len(chunks)) if seq != 4])
    meeting.end(chunks)
    meeting.waiting = eventually(lambda: (s := scrape(stack.api))["queue_lag tail-finalize"] and s)

    def fail_once(_):
        if saboteur.calls == 1:
            raise RuntimeError("Confidential")

    saboteur = Saboteur()
    saboteur.before = fail_once
    with saboteur.working(stack.settings):
        meeting.finished()
    return meeting


def test_metrics_need_the_token(stack):
    assert stack.api.get("/metrics", headers={"Authorization": "Bearer no"}).status_code == 401


def test_work_that_waits_shows_as_lag_and_held_audio(troubled):
    assert troubled.waiting["meetings ended"] == 1
    assert troubled.waiting["consumers lastword-recogniser"] == 0
    assert troubled.waiting["oldest_audio_seconds"] > 0


def test_a_finished_meeting_is_counted_and_not_named(stack, troubled):
    found, gaps = scrape(stack.api), troubled.export()["gaps"]
    assert [found[name] for name in COUNTED_ONCE] == [1] * len(COUNTED_ONCE)
    assert (
        found["gap_seconds_total audio_missing"]
        == sum(g["end_ms"] - g["start_ms"] for g in gaps) / 1000
    )
    assert found["oldest_audio_seconds"] == found["gap_seconds_total not_transcribed"] == 0
    transcript_s = found["end_to_transcript_seconds_sum recording"]
    assert 0 < transcript_s <= found["end_to_deletion_seconds_sum recording"]
    text = stack.api.get("/metrics").text
    assert all(f"# TYPE {metric.full_name} {metric.kind}" in text for metric in Metric)
    assert not any(private in text for private in (troubled.id, "Confidential"))


def test_no_lag_is_left_when_the_work_is_done(stack, troubled):
    """Or an idle consumer would be taken for a stalled one."""
    eventually(lambda: not any(n for name, n in scrape(stack.api).items() if "queue_lag" in name))


def test_dead_letters_are_counted(stack, services):
    before = scrape(stack.api)["dead_letters_total"]
    services.bus.publish(
        MessageRejected(meeting_id="", topic="t", partition=0, offset=0, reason="")
    )
    assert scrape(stack.api)["dead_letters_total"] == before + 1


def test_a_chunk_that_lands_after_the_deletion_is_swept_up(stack, services, troubled):
    services.store.put(f"{troubled.id}/0/000004-abc", b"audio")
    eventually(lambda: not audio_files(stack, troubled))
    eventually(lambda: scrape(stack.api)["swept_meetings_total"])


def test_every_role_logs_json_that_names_the_meeting(stack, troubled):
    logs = {path.stem: path.read_text() for path in stack.settings.data_dir.glob("logs/*.log")}
    lines = [json.loads(line) for log in logs.values() for line in log.splitlines()]
    assert "seal" in [line.get("job") for line in lines if line.get("meeting_id") == troubled.id]
    assert "Confidential" not in str(logs)


def test_replay_and_erasure_change_no_count(stack, services, troubled):
    with services.database.transaction() as db:
        status = meetings.get(db, troubled.id).status
        for replayed in (replace(status, retries=0, transcribed_at_ms=1), status):
            tallies.note(db, replayed)
    before = scrape(stack.api)
    troubled.do("DELETE")
    for found in (before, scrape(stack.api)):
        assert [found[name] for name in COUNTED_ONCE] == [1] * len(COUNTED_ONCE)
