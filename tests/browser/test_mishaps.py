"""When something goes wrong around a recording, the page says what is true and keeps the rest."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.recording import NOTHING, button, meeting_of, stored
from tests.browser.screens import module, press
from tests.waiting import eventually

API = "**/api/**"
HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def recording(stack, page):
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Record")
    meeting = meeting_of(stack, page)
    yield meeting
    meeting.call("DELETE")


def lose_the_network(page):
    page.context.set_offline(True)
    expect(page.locator(".recorder")).to_contain_text("The server cannot be reached")


def read_again(page):
    module(page, "ui/router.js", "({navigate}) => navigate(location.pathname)")


def test_a_proxys_404_is_an_outage_and_not_an_erasure(page, recording):
    lose_the_network(page)
    page.route(API, lambda route: route.fulfill(status=404, body="404 page not found"))
    page.context.set_offline(False)
    for _ in range(2):
        page.wait_for_event("response", lambda it: it.url.endswith("/tickets"))
    read_again(page)
    page.wait_for_event("response", lambda it: it.url.endswith("/export"))
    expect(page.locator(".recorder.recording")).to_contain_text("The server cannot be reached")

    page.unroute(API)
    press(page, "Pause")
    eventually(lambda: stored(page) == NOTHING)
    assert recording.get()["state"] == "paused"
    recording.do("PATCH", title="Still followed")
    expect(page).to_have_title("Still followed · Lastword")
    recording.do("DELETE")
    expect(page).to_have_title("Lastword")


def test_a_recording_has_its_controls_even_if_its_meeting_never_loads(stack, page):
    page.route("**/export", lambda route: route.abort())
    press(page, "Record")
    meeting = meeting_of(stack, page)
    lose_the_network(page)

    press(page, "Pause")
    press(page, "Resume")
    expect(page.locator(".recorder.recording")).to_be_visible()
    press(page, "End")
    page.context.set_offline(False)

    eventually(lambda: stored(page) == NOTHING)
    assert len(meeting.get()["runs"]) == 2
    assert meeting.get()["state"] not in ("in_progress", "paused")


def test_erasing_a_meeting_drops_the_audio_that_the_browser_holds_of_it(page, recording):
    page.route("**/tickets", lambda route: route.abort())  # No chunk gets through again.
    lose_the_network(page)
    page.context.set_offline(False)
    eventually(lambda: stored(page)["chunks"])
    keep = """({stranded}, meetingId) => Promise.all([meetingId, "other"].map((meetingId) =>
        stranded.keep(
            {id: meetingId, meetingId, startedAt: 0, stranded: "refused"},
            [{runId: meetingId, seq: 0, blob: new Blob(), offsetMs: 1000, lengthMs: 1000}])))"""
    module(page, "recording/index.js", keep, recording.id)
    expect(page.locator(".stranded .note")).to_have_count(2)

    press(page, "Erase")
    press(page, "Erase for good")

    eventually(lambda: stored(page) == {"runs": 1, "chunks": 1, "ends": 0})
    expect(page.locator(".stranded .note")).to_have_count(1)
    (left,) = module(page, "recording/index.js", "({stranded}) => stranded.list()")
    assert left["meetingId"] == "other"


def test_a_tab_that_is_taken_over_says_so_wherever_its_owner_is_looking(page, recording):
    page.get_by_role("link", name="All meetings").click()
    page.evaluate(HIDDEN, True)
    second = page.context.new_page()
    second.goto(f"/meetings/{recording.id}")
    press(second, "Resume")
    press(second, "Take over here")

    expect(second.locator(".recorder.recording")).to_be_visible()
    expect(page).to_have_title(re.compile("^Recording stopped"))
    page.evaluate(HIDDEN, False)
    page.locator(".toast", has_text="taken over").get_by_role("link").click()
    expect(page.locator(".activity")).to_have_text("Being recorded elsewhere")


def test_a_reload_says_that_recording_stopped_and_does_not_forget_an_end(page, recording):
    page.reload()
    expect(page.locator(".recorder")).to_contain_text("Recording stopped when its page")
    press(page, "Resume")
    expect(page.locator(".recorder.recording")).to_be_visible()
    page.evaluate("MediaRecorder.prototype.stop = () => {}, null")  # No last blob, however slow.

    with page.expect_navigation():
        button(page, "End").evaluate(
            "(end) => { end.click(); setTimeout(() => location.reload()) }"
        )

    expect(page.locator(".stages")).to_be_in_viewport()


def test_a_recording_can_be_ended_while_signed_out(stack, page, recording):
    page.context.clear_cookies()
    read_again(page)
    page.get_by_label("Token or link").fill(stack.address.token)
    expect(button(page, "Pause")).to_be_visible()
    press(page, "End")
    expect(page.locator(".recorder.ending")).to_be_visible()
    press(page, "Sign in")
    eventually(lambda: stored(page) == NOTHING)
    assert recording.get()["state"] not in ("in_progress", "paused")
