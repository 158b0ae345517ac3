"""The page says where the audio goes and how long it stays, and plays what is kept."""

import pytest
from playwright.sync_api import expect

from tests.api import Meeting
from tests.browser.recording import button
from tests.browser.screens import press
from tests.browser.seeding import seed
from tests.people.team import invite, share
from tests.waiting import eventually

SENT = "Sent to speech.invalid for transcription: the audio and the vocabulary."
AUDIO = "document.querySelector('audio')"
# Chromium's `played` counts from 0 if the position is set before the file has loaded.
NOTE_FIRST_SEEK = """document.addEventListener(
    "seeking", ({ target }) => (window.soughtS ??= target.currentTime), true)"""


@pytest.fixture
def stack(team):
    return team


def test_what_is_kept_and_sent_is_said_before_anyone_can_record(stack, page):
    page.route("**/api/outside", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    expect(button(page, "Record")).to_have_count(0)
    page.unroute("**/api/outside")

    for path in ("/", f"/meetings/{stack.api.create().id}"):
        page.goto(path)
        expect(button(page, "Record")).to_be_visible()
        expect(page.locator(".disclosure li")).to_contain_text(["at most 7 days", SENT])
        expect(page.get_by_text("Then the audio is deleted")).to_have_count(0)


def test_a_line_and_a_sample_are_played_until_the_owner_deletes_the_audio(stack, open_page):
    lines = [(0, "First."), (1, "A second line."), (0, "A third, which is the longest.")]
    meeting = Meeting(stack.api, seed(stack, lines=lines, its_minutes=None, kept=True))
    _, second, third = meeting.export()["segments"]
    page = open_page(f"/meetings/{meeting.id}")
    expect(page.locator(".overview")).to_contain_text("and at most until")
    expect(page.locator(".overview")).to_contain_text(SENT)

    page.evaluate(NOTE_FIRST_SEEK)
    page.locator(".line .play").nth(1).click()
    expect(page.locator(".line.sounding")).to_contain_text(third["text"])
    assert page.evaluate("window.soughtS") * 1000 == pytest.approx(second["start_ms"])

    press(page, "Close the player")
    press(page, "Edit speakers")
    page.get_by_role("group", name="Speaker 2").locator(".play").click()
    eventually(lambda: page.evaluate(f"{AUDIO}?.paused && {AUDIO}.played.length"))
    stopped_ms = page.evaluate(f"{AUDIO}.currentTime") * 1000
    assert second["end_ms"] <= round(stopped_ms) < third["end_ms"]

    press(page, "Delete the audio now")
    press(page, "Delete the audio")
    expect(page.locator("audio, .play")).to_have_count(0)
    assert meeting.call("GET", "/audio").status_code == 410


def test_an_editor_cannot_delete_the_audio_and_is_told_that_confirming_does(stack, open_page):
    editor, meeting = (
        invite(stack, "Editor"),
        Meeting(stack.api, seed(stack, count=2, its_minutes=None, kept=True)),
    )
    share(meeting, editor, "editor")
    page = open_page(f"/meetings/{meeting.id}", person=editor)
    expect(page.locator(".audio button")).to_have_text(["Listen"])

    press(page, "Confirm")
    press(page, "Confirm and delete the audio")

    expect(page.locator(".audio button")).to_have_count(0)
    assert meeting.get()["audio_kept_until"] is None
