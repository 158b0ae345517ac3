"""Search, vocabularies, find and replace, and taking a meeting elsewhere."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.api import Meeting
from tests.browser.recording import meeting_of
from tests.browser.screens import press
from tests.browser.seeding import LINES, seed
from tests.recorder import encode
from tests.voices import silence


@pytest.fixture
def stack(team):
    return team


def test_a_search_marks_its_matches_and_lands_on_the_line(stack, page):
    said = "🙂 <b>zebra</b> 회의록을 보냅니다"
    meeting_id = seed(stack, lines=[*LINES * 20, (0, said), *LINES])
    box = page.get_by_role("searchbox")

    box.fill("회의록 zebra")
    expect(page.locator(".hits mark")).to_have_text(["zebra", "회의록"])
    page.get_by_role("link", name=said).click()
    expect(page.locator(".line.marked p")).to_have_text(said)
    expect(page.locator(".line.marked")).to_be_in_viewport()

    page.go_back()
    expect(box).to_have_value("회의록 zebra")
    box.fill("planning")
    expect(page.locator(".hits strong mark").first).to_have_text("planning")
    box.fill("unsaid")
    expect(page.get_by_text("No title or line has all of these words.")).to_be_visible()

    page.goto(f"/meetings/{meeting_id}#line-gone")
    expect(page.locator(".transcript")).to_be_visible()
    page.evaluate("location.hash = 'line-line-240'")
    expect(page.locator(".line.marked")).to_be_in_viewport()


def test_vocabularies_are_set_for_the_installation_an_upload_and_a_recording(stack, open_page):
    page = open_page("/vocabulary")
    terms = page.get_by_label("Terms")
    terms.fill("Kafka, Faust\n\nKafka")
    press(page, "Save")
    expect(terms).to_have_value("Kafka\nFaust")
    assert stack.api.get("/api/vocabulary").json()["terms"] == ["Kafka", "Faust"]

    page.get_by_role("link", name="All meetings").click()
    page.get_by_text("Names and jargon").click()
    terms.fill("Avro; 회의록")
    file = {
        "name": "Quiet.ogg",
        "mimeType": "audio/ogg",
        "buffer": encode(silence(1), "ogg", "libopus"),
    }
    page.locator("input[type=file]").set_input_files(file)
    uploaded = page.get_by_role("link", name="Quiet").get_attribute("href")
    press(page, "Record")
    meeting = meeting_of(stack, page)
    for path in (f"/api{uploaded}", meeting.path):
        assert stack.api.get(f"{path}/vocabulary").json()["terms"] == ["Avro", "회의록"]

    press(page, "Vocabulary")
    expect(terms).to_have_value("Avro\n회의록")
    terms.fill("x" * 101)
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("100")
    terms.fill("Opus")
    press(page, "Save")
    expect(terms).to_be_hidden()
    assert meeting.do("GET", "/vocabulary")["terms"] == ["Opus"]


def test_words_are_replaced_and_the_result_is_copied_and_downloaded(stack, open_page):
    meeting = Meeting(stack.api, seed(stack))
    page = open_page(f"/meetings/{meeting.id}", permissions=["clipboard-read", "clipboard-write"])
    dialog = page.get_by_role("dialog")

    press(page, "Replace")
    page.get_by_label("Find", exact=True).fill("TWELFTH")
    expect(dialog).to_contain_text("There is nothing to replace.")
    page.get_by_label("Match case").uncheck()
    expect(dialog).to_contain_text("3 places will change.")
    page.get_by_label("Replace with").fill("ninth")
    press(page, "Replace all")
    expect(page.locator(".line.marked")).to_contain_text(["ninth"] * 3)

    press(page, "Export")
    press(page, "Copy as Markdown")
    expect(page.locator(".toast", has_text="Copied")).to_be_visible()
    zone = page.evaluate("new Intl.DateTimeFormat().resolvedOptions().timeZone")
    assert page.evaluate("navigator.clipboard.readText()") == meeting.export("md", tz=zone)

    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Word document").click()
    with zipfile.ZipFile(download.value.path()) as document:
        assert b"ninth" in document.read("word/document.xml")
