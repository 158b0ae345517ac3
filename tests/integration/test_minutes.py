"""From a transcript to confirmed minutes, against a chat server that fails on request."""

import pytest

from tests.api import audio_files, notices
from tests.chat_server import ChatServer
from tests.integration.conftest import IMPATIENT
from tests.integration.saboteur import Saboteur, hum


@pytest.fixture(scope="module")
def running(install):
    waits = {"llm_retry_s": 0.3, "llm_wait_s": 8, "llm_model": "stand-in"}
    roles = ["gateway", "stream", "housekeeping", "minutes"]
    with (
        ChatServer() as chat,
        install(roles, llm_url=chat.url, **IMPATIENT, **waits) as stack,
        Saboteur().working(stack.settings),
    ):
        stack.wait_until_listening()
        yield stack, chat


@pytest.fixture
def stack(running):
    return running[0]


@pytest.fixture
def chat(running):
    chat = running[1]
    chat.behaviour, chat.requests = "ok", []
    return chat


def ended(stack, chunks=None, **fields):
    meeting, chunks = stack.api.create(**fields), hum(6) if chunks is None else chunks
    meeting.record(chunks)
    meeting.end(chunks)
    return meeting


def regenerated(meeting, **how):
    assert meeting.do("POST", "/minutes/regenerate", **how)["state"] == "summarizing"
    return meeting.finished()


def with_speakers(meeting, *names):
    """Gives each line a speaker, and has the minutes mention the first."""
    ids = [meeting.do("POST", "/speakers", name=name)["id"] for name in names]
    for line, speaker in zip(meeting.export()["segments"], ids, strict=True):
        meeting.do("PATCH", f"/segments/{line['id']}", speaker=speaker, text="I will do it.")
    return ids, regenerated(meeting)


def test_minutes_cite_segments_that_exist(stack, chat):
    export = ended(stack, minutes_instructions="Be brief.").finished()
    [item] = export["minutes"]["summary"]
    assert item["evidence"] == [export["segments"][0]["id"]]
    assert (export["state"], export["minutes"]["source"]) == ("awaiting_review", "model")
    assert "Be brief." in chat.requests[0].prompt


def test_a_meeting_with_no_speech_calls_no_model(stack, chat):
    export = ended(stack, chunks=[]).finished()
    assert (notices(export), chat.requests) == (["no_speech"], [])


@pytest.mark.parametrize(
    ("behaviour", "calls", "state", "notice"),
    [
        ("openai_quota", 1, "awaiting_review", "minutes_quota"),
        ("empty", 3, "awaiting_review", "minutes_empty"),
        ("wrong_key", 3, "failed", "minutes_error"),
    ],
)
def test_a_meeting_without_minutes_says_why_and_can_regenerate(
    stack, chat, behaviour, calls, state, notice
):
    chat.behaviour = behaviour
    meeting = ended(stack)
    export = meeting.finished()
    assert (len(chat.requests), export["state"], notices(export)) == (calls, state, [notice])
    assert (len(export["segments"]), export["minutes"]) == (2, None)
    chat.behaviour = "ok"
    export = regenerated(meeting)
    assert (export["state"], notices(export)) == ("awaiting_review", [])
    assert export["minutes"]["summary"]


def test_with_the_model_down_the_audio_is_deleted_and_the_minutes_come_later(stack, chat):
    chat.stop()
    try:
        meeting = ended(stack)
        export = meeting.until(lambda it: it["audio"] == "deleted" and it["notices"])
    finally:
        chat.script = ["rate_limit", "anthropic_overloaded", "ollama_busy"]
        chat.start()
    assert (export["state"], notices(export)) == ("summarizing", ["minutes_retrying"])
    assert export["transcript_complete"]
    assert audio_files(stack, meeting) == []
    assert meeting.finished()["minutes"]["summary"]


def test_a_model_that_stays_unreachable_fails_the_meeting(stack, chat):
    chat.behaviour = "server_error"
    export = ended(stack).finished()
    assert (export["state"], notices(export)) == ("failed", ["minutes_unreachable"])


def test_renaming_and_merging_speakers_changes_the_minutes_with_no_model_call(stack, chat):
    meeting = ended(stack)
    meeting.finished()
    (first, second), export = with_speakers(meeting, "Mina", None)
    assert [item["owner"] for item in export["minutes"]["actions"]][:1] == ["Mina"]
    assert not any("Mina" in request.prompt for request in chat.requests)
    calls = len(chat.requests)

    meeting.do("PATCH", f"/speakers/{first}", name=r"김 \1 {SPEAKER_01}")
    assert meeting.export()["minutes"]["summary"][0]["text"].startswith(r"김 \1 {SPEAKER_01} said")
    meeting.do("PATCH", f"/speakers/{second}", name="Ravi")
    meeting.do("POST", f"/speakers/{first}/merge", into=second)
    export = meeting.export()
    assert export["minutes"]["summary"][0]["text"].startswith("Ravi said")
    assert {line["speaker"] for line in export["segments"]} == {second}
    assert "Ravi: I will do it." in meeting.export("txt")
    assert len(chat.requests) == calls
    assert meeting.call("POST", f"/speakers/{second}/merge", into=first).status_code == 404
    another = stack.api.create()
    assert "Ravi" in another.do("GET", "/speakers")["known_names"]
    meeting.do("DELETE")
    assert "Ravi" not in another.do("GET", "/speakers")["known_names"]


def test_an_edit_after_confirming_returns_to_review_and_is_listed(stack, chat):
    meeting = ended(stack)
    export = meeting.finished()
    item, line = export["minutes"]["summary"][0], export["segments"][0]
    meeting.do("PATCH", f"/minutes/items/{item['id']}", text="We met.")
    assert meeting.do("POST", "/confirm")["state"] == "confirmed"

    meeting.do("PATCH", f"/segments/{line['id']}", text=line["text"])
    assert meeting.get()["state"] == "confirmed"
    meeting.do("PATCH", f"/segments/{line['id']}", text="Herd.")
    meeting.do("DELETE", f"/minutes/items/{item['id']}")
    seen = meeting.get()
    assert seen["state"] == "awaiting_review"
    assert [(change["kind"], change["before"], change["after"]) for change in seen["changes"]] == [
        ("segment_text", "Heard.", "Herd."),
        ("minutes_item", "We met.", None),
    ]
    seen = meeting.do("POST", "/confirm")
    assert (seen["state"], seen["changes"]) == ("confirmed", [])


def test_regenerating_never_discards_edits_unasked(stack, chat):
    meeting = ended(stack)
    line = meeting.finished()["segments"][0]
    new = {"section": "decisions", "text": "Ours."}
    assert meeting.call("POST", "/minutes/items", **new, evidence=["9-9-9"]).status_code == 422
    meeting.do("POST", "/minutes/items", **new, evidence=[line["id"]])
    assert meeting.call("POST", "/minutes/regenerate").status_code == 409

    chat.behaviour = "openai_quota"
    assert regenerated(meeting, discard_edits=True)["minutes"]["decisions"][0]["text"] == "Ours."
    chat.behaviour = "ok"
    assert regenerated(meeting, discard_edits=True, language="ko")["minutes"]["decisions"] == []
    assert "Korean" in chat.requests[-1].prompt


def test_nothing_is_edited_or_confirmed_before_its_time(stack):
    meeting = stack.api.create()
    meeting.record(hum(6))
    line = meeting.until(lambda it: it["progress"]["settled"])["segments"][0]
    assert meeting.call("PATCH", f"/segments/{line['id']}", text="Early.").status_code == 409
    assert meeting.call("POST", "/confirm").status_code == 409
    meeting.do("DELETE")
