"""Kept audio, webhooks and pyannoteAI, on one installation that has all three."""

import base64
import io
import threading
import wave
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import av
import boto3
import httpx
import numpy as np
import pytest
from pydantic import SecretStr

from lastword.cli.stack.ports import LOOPBACK, Ports
from lastword.gateway.playback import PIECE_BYTES
from lastword.processors import audio_assemble, pyannoteai
from lastword.schemas.commands import AssembleAudio, JobGivenUp
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Topic
from lastword.schemas.vocabulary import Service
from lastword.storage import meetings, submissions
from lastword.storage.errors import TooLate, Unavailable
from lastword.storage.services import connect
from tests.api import audio_files, notices
from tests.integration.saboteur import Saboteur, hum
from tests.operations.scraping import scrape
from tests.outside_servers import PyannoteAI, Receiver
from tests.recorder import MP4_AAC, RATE, WEBM, encode, record
from tests.replay.operator_site import Site
from tests.s3_server import s3_server, use_test_account
from tests.waiting import eventually

ROLES = ["gateway", "stream", "uploads", "housekeeping", "speakers", "minutes"]


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def service():
    with PyannoteAI() as service:
        yield service


@pytest.fixture(scope="module")
def stack(install, receiver, service):
    with Ports(Settings().cache_dir) as ports:
        port = ports.any_free()
    settings = {
        "port": port,
        "public_url": f"http://{LOOPBACK}:{port}",
        "window_s": 4,
        "finish_wait_s": 0,
        "keep_audio_s": 3600,
        "webhook_url": f"{receiver.url}/hook",
        "webhook_secret": receiver.SECRET,
        "webhook_retry_s": (0.1, 0.1),
        "diarizer": "pyannoteai",
        "pyannoteai_url": f"{service.url}/v1",
        "pyannoteai_key": service.KEY,
        "pyannoteai_webhook_secret": service.SECRET,
        "pyannoteai_retry_s": 0.1,
    }
    with install(ROLES, **settings) as stack, Saboteur().working(stack.settings):
        stack.wait_until_listening()
        yield stack


def ignore(*_):
    pass


def tone(hertz, seconds):
    return (0.3 * np.sin(np.arange(seconds * RATE) * 2 * np.pi * hertz / RATE)).astype(np.float32)


def submitted(stack, service, runs=(), **fields):
    """An ended meeting, and the service's job once Lastword has noted it."""
    meeting, before = stack.api.create(**fields), len(service.jobs)
    for chunks, mime_type, order in runs or [(hum(10), WEBM, None)]:
        run = meeting.record(chunks, mime_type, order)
        meeting.do("POST", f"/runs/{run}/close", last_seq=len(chunks) - 1)
    meeting.do("POST", "/end")
    [job] = eventually(lambda: service.jobs[before:])
    eventually(lambda: job.call_back() == 200)  # It is not over yet, so this changes nothing.
    meeting.until(lambda it: it["transcript_complete"])
    return meeting, job


def diarized(stack, service, runs=(), **fields):
    meeting, job = submitted(stack, service, runs, **fields)
    job.succeed((0, 99, "SPEAKER_00"))
    job.call_back()
    meeting.until(lambda it: it["state"] == "awaiting_review")
    return meeting


def play(meeting, first=None, last=""):
    headers = {} if first is None else {"Range": f"bytes={first}-{last}"}
    return meeting.api.get(f"{meeting.path}/audio", headers=headers)


def samples_of(response):
    with wave.open(io.BytesIO(response.raise_for_status().content)) as file:
        assert (file.getframerate(), file.getnchannels()) == (RATE, 1)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def pitch(samples, at_ms):
    """Of the fifth of a second from there, or None if it is silent."""
    part = samples[at_ms * 16 :][: RATE // 5]
    return int(np.abs(np.fft.rfft(part)).argmax()) * 5 if np.abs(part).max() > 0.01 else None


# Kept audio.


@pytest.fixture(scope="module")
def kept(stack, service):
    """Two runs in two codecs, with a chunk lost from the first."""
    first = record(np.concatenate([tone(300, 9), tone(500, 6)]), chunk_s=1)
    runs = [(first, WEBM, [seq for seq in range(len(first)) if seq != 4])]
    runs.append((record(tone(700, 6), MP4_AAC), MP4_AAC, None))
    return diarized(stack, service, runs)


def test_kept_audio_plays_on_the_meetings_timeline(kept):
    meeting, response = kept.get(), play(kept)
    samples, [gap], last = samples_of(response), meeting["gaps"], meeting["runs"][1]
    assert len(samples) == 16 * (last["offset_ms"] + last["duration_ms"])
    places_ms = [1000, gap["start_ms"] + 300, 8750, 9050]
    places_ms += [last["offset_ms"] - 350, last["offset_ms"] + 100, last["offset_ms"] + 5500]
    assert [pitch(samples, at_ms) for at_ms in places_ms] == [300, None, 300, 500, 500, 700, 700]
    assert response.headers["cache-control"] == "no-store"


def test_a_player_can_seek_to_any_byte_and_gets_a_bounded_piece(kept):
    whole = play(kept).content
    for first, last in [(0, 1), (43, 44), (7, 100), (300_001, 500_000), (len(whole) - 1, 10**9)]:
        part, end = play(kept, first, last), min(last + 1, len(whole))
        assert (part.status_code, len(part.content)) == (206, end - first)
        assert part.headers["content-range"] == f"bytes {first}-{end - 1}/{len(whole)}"
        patched = whole[:first] + part.content + whole[end:]
        # A decoder that starts elsewhere may round differently.
        assert np.allclose(*(np.frombuffer(it, "<i2") for it in (patched, whole)), atol=300)
    assert len(play(kept, 0).content) == PIECE_BYTES < len(whole)
    assert len(play(kept, "", 10).content) == 10
    assert play(kept, len(whole)).status_code == 416
    assert httpx.get(play(kept, 0, 1).url, trust_env=False).status_code == 401


def test_the_meeting_says_until_when_and_only_the_chunks_are_left(stack, kept):
    meeting = kept.get()
    left = datetime.fromisoformat(meeting["audio_kept_until"]) - datetime.now(UTC)
    assert timedelta(minutes=50) < left < timedelta(hours=1)
    assert (meeting["audio"], meeting["keep_audio_s"]) == ("kept", 3600)
    assert "audio_kept" in notices(meeting)
    folder = stack.settings.audio_dir / kept.id
    eventually(lambda: {path.name for path in folder.iterdir()} == {"0", "1"})
    assert scrape(stack.api)["oldest_audio_seconds"] == 0


@pytest.mark.parametrize("late", ["before it starts", "while it runs"])
def test_an_assembly_that_is_late_adds_no_copy_to_kept_audio(stack, late):
    meeting = stack.api.create()
    meeting.record(hum(3))
    job = AssembleAudio(meeting_id=meeting.id, job="assemble-r1", attempt=0, runs=1)
    with connect(stack.settings) as services:

        def trim():
            with services.database.transaction() as db:
                meetings.trim(db, meeting.id)

        if late == "before it starts":
            trim()
        with pytest.raises(TooLate):
            audio_assemble.assemble(services, job, trim)
    assert [path.name for path in (stack.settings.audio_dir / meeting.id).iterdir()] == ["0"]
    meeting.do("DELETE")


@pytest.mark.parametrize(("method", "path"), [("POST", "/confirm"), ("DELETE", "/audio")])
def test_confirming_or_the_owner_deletes_kept_audio(stack, service, method, path):
    meeting = diarized(stack, service)
    before = meeting.export()["segments"]
    assert meeting.do(method, path)["audio_kept_until"] is None
    assert play(meeting, 0).status_code == 410
    export = meeting.finished()
    assert (export["segments"], notices(export), audio_files(stack, meeting)) == (before, [], [])


def test_an_upload_is_kept_as_chunks_and_not_as_its_file(stack, service):
    meeting, before = stack.api.create(), len(service.jobs)
    service.script = [402]
    meeting.upload(encode(tone(400, 3), "wav", "pcm_s16le")).raise_for_status()
    export = meeting.until(lambda it: it["audio_kept_until"] and it["state"] == "awaiting_review")
    eventually(lambda: len(list((stack.settings.audio_dir / meeting.id).iterdir())) == 1)
    assert pitch(samples_of(play(meeting)), 2500) == 400
    assert "out of credit" in export["notices"][-1]["hint"]
    assert len(service.jobs) == before


# Webhooks.


def test_webhooks_tell_of_each_step_once_the_api_agrees(stack, service, receiver, monkeypatch):
    seen = {}

    def look(payload):
        meeting_id = payload["data"]["meeting_id"]
        seen[meeting_id, payload["type"]] = stack.api.get(f"/api/meetings/{meeting_id}").json()
        return 204

    monkeypatch.setattr(receiver, "respond", look)
    meeting = diarized(stack, service, title="A secret", keep_audio=False)
    eventually(lambda: len(receiver.about(meeting)) == 4)
    assert seen[meeting.id, "transcript.complete"]["transcript_complete"]
    assert seen[meeting.id, "speakers.ready"]["speakers"]
    assert seen[meeting.id, "minutes.ready"]["state"] == "awaiting_review"
    assert seen[meeting.id, "audio.deleted"]["audio"] == "deleted"
    url = f"{stack.settings.public_url}/meetings/{meeting.id}"
    for _, payload, _ in receiver.about(meeting):
        assert payload.keys() == {"type", "timestamp", "data"}
        assert payload["data"] == {"meeting_id": meeting.id, "url": url}
    assert play(meeting).status_code == 410

    # Neither Kafka's repeats nor a rebuilt table reach the receiver.
    site = Site(stack, None, None)
    jobs = site.messages(Topic.WEBHOOK_DELIVER, meeting)
    with connect(stack.settings) as services:
        services.bus.publish(*jobs)

    def results():
        return [type(it).__name__ for it in site.messages(Topic.EVENTS, meeting)]

    eventually(lambda: results().count("WebhookDelivered") >= 4 + len(jobs))
    site.replay("rebuild", "--meeting", meeting.id, "--apply")
    assert "webhook-deliver" in site.replay("show", meeting.id)
    assert len(receiver.about(meeting)) == 4


def test_a_webhook_is_retried_then_dead_lettered_and_can_be_sent_again(
    stack, service, receiver, monkeypatch
):
    answers = [500, 307, 410]

    def refuse(payload):
        return answers.pop(0) if answers and payload["type"] == "audio.deleted" else 200

    monkeypatch.setattr(receiver, "respond", refuse)
    meeting, site = diarized(stack, service, keep_audio=False), Site(stack, None, None)
    [letter] = eventually(lambda: site.messages(Topic.DEAD_LETTERS, meeting))
    assert isinstance(letter, JobGivenUp)
    assert letter.reason == "HTTP 410"
    site.settle(meeting)
    site.replay("dead-letters", "--meeting", meeting.id, "--apply")

    def tries():
        return [call for call in receiver.about(meeting) if call[1]["type"] == "audio.deleted"]

    eventually(lambda: len(tries()) == 4)
    assert [status for _, _, status in tries()] == [500, 307, 410, 200]
    assert len({str(call[:2]) for call in tries()}) == 1
    assert receiver.paths == {"/hook"}


def test_a_receiver_that_hangs_holds_up_no_deletion(stack, service, receiver, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(receiver, "respond", lambda _: release.wait() and 200)
    try:
        meeting = diarized(stack, service, keep_audio=False)
        assert notices(meeting.finished()) == []
        assert receiver.about(meeting) == []
    finally:
        release.set()


# pyannoteAI.


def test_pyannoteai_gets_the_file_and_only_its_own_webhook_counts(stack, service):
    service.script = [429, 503]
    runs = [(hum(3), WEBM, None), (hum(3), WEBM, None)]
    meeting, job = submitted(stack, service, runs, keep_audio=False, speakers_hint=2)
    with av.open(io.BytesIO(job.download().raise_for_status().content)) as file:
        assert (file.format.name, round(file.duration / 1e6)) == ("ogg", 6)
    assert job.request["numSpeakers"] == 2
    assert httpx.get(job.request["url"] + "x", trust_env=False).status_code == 404

    job.succeed((0, 3, "SPEAKER_07"), (3, 6, "SPEAKER_02"))
    refused = [job.call_back(secret="wrong"), job.call_back(age_s=400), job.call_back(age_s=-400)]
    assert refused == [401] * 3
    assert (meeting.get()["state"], job.download().status_code) == ("diarizing", 200)

    assert job.call_back(spell=base64.b64encode) == 200
    export = meeting.finished()
    assert [line["speaker"] for line in export["segments"]] == ["SPEAKER_00", "SPEAKER_01"]
    assert (job.download().status_code, audio_files(stack, meeting)) == (404, [])
    assert (job.call_back(), meeting.export()) == (200, export)
    heard = [type(it).__name__ for it in Site(stack, None, None).messages(Topic.EVENTS, meeting)]
    assert (heard.count("DiarizationAnswered"), heard.count("DiarizerAway")) == (1, 2)


def test_a_late_diarization_webhook_does_not_undo_edits(stack, service):
    meeting, job = submitted(stack, service)
    assert play(meeting).status_code == 409
    first, second, _ = meeting.export()["segments"]
    guest = meeting.do("POST", "/speakers", name="Guest")["id"]
    meeting.do("PATCH", f"/segments/{first['id']}", speaker=guest)
    meeting.do("PATCH", f"/segments/{second['id']}", text="Corrected.")

    job.succeed((0, 10, "SPEAKER_00"))
    job.call_back()
    export = meeting.until(lambda it: it["state"] == "awaiting_review")
    assert [(line["speaker"] == guest, line["text"]) for line in export["segments"]] == [
        (True, "Heard."),
        (False, "Corrected."),
        (False, "Heard."),
    ]
    assert all(line["speaker"] for line in export["segments"])
    assert {"id": guest, "name": "Guest"} in export["speakers"]


def test_a_webhook_does_not_revive_an_erased_meeting(stack, service):
    meeting, job = submitted(stack, service)
    meeting.do("DELETE")
    job.succeed((0, 10, "SPEAKER_00"))
    assert (job.download().status_code, job.call_back()) == (404, 404)
    assert (meeting.call("GET").status_code, audio_files(stack, meeting)) == (404, [])


def test_a_job_that_fails_leaves_a_meeting_without_speakers(stack, service):
    meeting, job = submitted(stack, service, keep_audio=False)
    job.status = "failed"
    job.call_back()
    export = meeting.finished()
    assert (export["state"], notices(export)) == ("awaiting_review", ["speakers_failed"])


def test_at_the_timeout_the_address_is_dead_and_the_service_is_asked(stack, service):
    meeting, job = submitted(stack, service)
    site = Site(stack, None, None)
    query = "UPDATE submissions SET expires_at = now() WHERE meeting_id = %s RETURNING job"
    [(submission,)] = site.sql(query, meeting.id)
    assert job.download().status_code == 404
    with connect(stack.settings) as services:
        pyannoteai.submit(services, meeting.id, submission, ignore)
        assert service.jobs[-1] is job, "a repeated command was paid for"
        with pytest.raises(pyannoteai.Refused, match="did not finish"):
            pyannoteai.collect(services, meeting.id, submission)
        job.succeed((0.5, 1.25, "SPEAKER_03"))
        assert pyannoteai.collect(services, meeting.id, submission) == [(500, 1250, 0)]
    meeting.do("DELETE")


def test_an_outage_just_after_a_submission_does_not_pay_for_another(stack, service, monkeypatch):
    meeting, before, waits = stack.api.create(), len(service.jobs), []

    def away(*_):
        monkeypatch.undo()
        raise Unavailable(Service.DATABASE, "PostgreSQL cannot be reached.")

    monkeypatch.setattr(submissions, "accept", away)
    with connect(stack.settings) as services:
        services.store.put(submissions.assembled_key(meeting.id), b"OggS")
        for _ in range(2):
            pyannoteai.submit(services, meeting.id, "submit-r1", waits.append)
    assert (len(service.jobs) - before, waits) == (1, [Service.DATABASE])
    meeting.do("DELETE")


def test_doctor_can_tell_a_wrong_key(stack):
    assert pyannoteai.check(stack.settings) is None
    wrong = stack.settings.model_copy(update={"pyannoteai_key": SecretStr("wrong")})
    assert "LASTWORD_PYANNOTEAI_KEY" in pyannoteai.check(wrong)


def test_with_s3_the_service_gets_a_presigned_address(stack, service, tmp_path, monkeypatch):
    use_test_account(monkeypatch)
    meeting = stack.api.create()
    with s3_server(tmp_path) as url:
        boto3.Session().client("s3", endpoint_url=url).create_bucket(Bucket="audio")
        in_s3 = stack.settings.model_copy(update={"s3_bucket": "audio", "s3_endpoint_url": url})
        with connect(in_s3) as services:
            services.store.put(submissions.assembled_key(meeting.id), b"OggS")
            pyannoteai.submit(services, meeting.id, "submit-r1", ignore)
        job = service.jobs[-1]
        assert (job.request["url"].startswith(url), job.download().content) == (True, b"OggS")
    assert parse_qs(urlsplit(job.request["url"]).query)["X-Amz-Expires"] == ["1800"]
