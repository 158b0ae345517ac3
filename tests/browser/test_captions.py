"""Captions on the real page, for the person who records and for one who only watches."""

import re
from contextlib import closing

import numpy as np
from playwright.sync_api import expect

from lastword.storage import live
from tests.browser.recording import Network, button, meeting_of
from tests.captions.working import captioning
from tests.recorder import record
from tests.voices import say, silence
from tests.waiting import eventually

SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def warm_up(stack, page):
    """A worker that is behind skips to the present, so its model must load before anyone speaks."""
    meeting = stack.api.create()
    meeting.record(record(np.concatenate([say("Good morning."), silence(1)])))
    page.goto(f"/meetings/{meeting.id}")
    expect(page.locator(".caption").first).to_be_visible()
    meeting.do("DELETE")
    page.goto("/")


def test_captions_appear_as_people_speak_and_segments_replace_them(stack, open_page):
    with captioning(stack):
        page = open_page(microphone=np.concatenate([silence(1), say("The budget is ready.")]))
        warm_up(stack, page)
        button(page, "Record").click()
        expect(page.locator(".caption", has_text="budget")).to_be_visible()

    latecomer = page.context.new_page()
    latecomer.goto(page.url)
    expect(latecomer.locator(".caption", has_text="budget")).to_be_visible()

    button(page, "Pause").click()
    for each in (page, latecomer):
        expect(each.locator(".line:not(.caption)", has_text="budget")).to_be_visible()
        expect(each.locator(".caption")).to_have_count(0)
    meeting_of(stack, page).do("DELETE")


def test_a_page_reconnects_and_asks_for_captions_only_while_it_is_visible(stack, open_page):
    meeting = stack.api.create(title="Before")
    with closing(Network(stack)) as network, live.session(stack.settings) as db:

        def is_watched():
            return db.execute("SELECT FROM watchers WHERE meeting_id = %s", [meeting.id]).rowcount

        page = open_page(f"/meetings/{meeting.id}", url=network.url)
        eventually(is_watched)
        page.evaluate(SET_HIDDEN, True)
        eventually(lambda: not is_watched())
        page.evaluate(SET_HIDDEN, False)
        eventually(is_watched)

        network.cut()
        eventually(lambda: not is_watched())
        meeting.do("PATCH", title="After")
        network.mend()
        expect(page).to_have_title(re.compile("After"))
        eventually(is_watched)
