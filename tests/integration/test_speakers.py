"""Two voices go through the real stack, with each engine."""

import numpy as np

from tests.api import audio_files, notices
from tests.integration.saboteur import Saboteur, hum
from tests.recorder import record
from tests.speakers.available import local_pipeline, speaker_model
from tests.voices import say, silence
from tests.waiting import eventually

TURNS = [
    (0, "Good morning, my name is Anna, and I look after the garden behind the library."),
    (1, "Thank you for coming so early, because the weather will be terrible this afternoon."),
    (0, "I would like to plant tomatoes along the wall before the summer holidays begin."),
    (1, "That sounds reasonable, and I will order a wheelbarrow and some tools on Friday."),
]
WITHOUT_SPEAKERS = ["gateway", "stream", "recogniser", "uploads", "housekeeping", "minutes"]


def spoken(turns):
    return record(
        np.concatenate([part for v, text in turns for part in (say(text, v), silence(1))])
    )


def speakers_of(export):
    key_words = ["garden", "weather", "tomatoes", "Friday"]
    return [next(s["speaker"] for s in export["segments"] if w in s["text"]) for w in key_words]


def in_two_runs(stack, **fields):
    meeting = stack.api.create(**fields)
    for chunks in (spoken(TURNS[:3]), spoken(TURNS[3:])):
        meeting.do("POST", f"/runs/{meeting.record(chunks)}/close", last_seq=len(chunks) - 1)
    return meeting


def test_voices_are_embedded_during_the_meeting_and_deleted_with_the_audio(install):
    with install(diarizer="live", speaker_model=str(speaker_model()), window_s=12) as stack:
        stack.wait_until_listening()
        meeting = in_two_runs(stack, confirm_speakers=True)
        voices = stack.settings.audio_dir / meeting.id / "voices"
        eventually(lambda: len(list(voices.glob("[!.]*"))) == 3, 180)
        meeting.do("POST", "/end")
        export = meeting.finished()
        assert (export["state"], export["minutes"]) == ("awaiting_speakers", None)
        assert speakers_of(export) == ["SPEAKER_00", "SPEAKER_01"] * 2
        assert audio_files(stack, meeting) == []

        first, _ = meeting.do("GET", "/speakers")["speakers"]
        assert "my name is" in first["quotes"][0]["text"].lower()
        meeting.do("PATCH", "/speakers/SPEAKER_01", name="Ravi")
        assert meeting.do("POST", "/speakers/confirm")["state"] != "awaiting_speakers"
        [action] = meeting.until(lambda it: it["state"] == "awaiting_review")["minutes"]["actions"]
        assert action["owner"] == "Ravi"


def test_a_whole_file_pipeline_that_comes_late_does_not_undo_edits(install, tmp_path):
    pipeline = str(local_pipeline(tmp_path / "pipeline"))
    with install(WITHOUT_SPEAKERS, diarizer="pipeline", diarizer_pipeline=pipeline) as stack:
        stack.wait_until_listening()
        meeting = in_two_runs(stack, speakers_hint=2)
        meeting.do("POST", "/end")
        lines = meeting.until(lambda it: it["transcript_complete"])["segments"]
        eventually((stack.settings.audio_dir / meeting.id / "assembled.ogg").exists)
        guest = meeting.do("POST", "/speakers", name="Guest")["id"]
        weather = next(line["id"] for line in lines if "weather" in line["text"])
        meeting.do("PATCH", f"/segments/{weather}", speaker=guest)
        meeting.do("PATCH", f"/segments/{lines[0]['id']}", text="Mine, in the garden.")

        stack.start_role("speakers")
        export = meeting.finished()
        one, other, one_again, last = speakers_of(export)
        assert (other, one_again) == (guest, one)
        assert len({one, other, last}) == 3
        assert export["segments"][0]["text"] == "Mine, in the garden."
        assert audio_files(stack, meeting) == []


def test_a_model_that_cannot_be_had_is_reported_and_the_meeting_goes_on(install, tmp_path):
    roles = ["gateway", "stream", "housekeeping", "speakers", "minutes"]
    with (
        install(roles, diarizer="live", speaker_model=str(tmp_path / "absent.onnx")) as stack,
        Saboteur().working(stack.settings),
    ):
        stack.wait_until_listening()
        meeting, chunks = stack.api.create(confirm_speakers=True), hum(2)
        meeting.record(chunks)
        meeting.end(chunks)
        export = meeting.finished()
    assert (export["state"], notices(export)) == ("awaiting_review", ["speakers_no_model"])
    assert "LASTWORD_SPEAKER_MODEL" in export["notices"][0]["hint"]
    assert export["segments"][0]["speaker"] is None
