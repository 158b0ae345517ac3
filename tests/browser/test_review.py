"""From the end of a meeting to its confirmation."""

import pytest
from playwright.sync_api import expect

from lastword.schemas.minutes import Item, Minutes, Source
from lastword.schemas.vocabulary import Service, State
from tests.api import Meeting
from tests.browser.screens import press
from tests.browser.seeding import seed, set_status

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def visit(stack, open_page):
    def visit(options=None, **how):
        meeting = Meeting(stack.api, seed(stack, **how))
        return open_page(f"/meetings/{meeting.id}", **options or {}), meeting

    return visit


def test_speakers_are_named_merged_and_confirmed(stack, visit):
    seed(stack, names=["Finance", None, None])
    page, meeting = visit(state=State.AWAITING_SPEAKERS, names=[None] * 3, its_minutes=None)
    first, second, third = (page.get_by_role("group", name=f"Speaker {n}") for n in (1, 2, 3))
    expect(first.locator("q")).to_have_count(3)

    press(first, "Finance")
    press(third, "Same person as…")
    page.get_by_label("Merge into").select_option(label="Speaker 2")
    press(page, "Merge")
    expect(third).to_be_hidden()
    second.get_by_role("combobox").fill("Legal")
    press(page, "Confirm speakers")

    expect(page.locator(".now")).to_have_text("Writing minutes")
    assert [speaker["name"] for speaker in meeting.get()["speakers"]] == ["Finance", "Legal"]
    assert set(page.locator(".line .who").all_text_contents()) == {"Finance", "Legal"}


def test_confirm_saves_what_is_being_typed_first(visit):
    page, meeting = visit()
    page.locator(".line p").first.click()
    page.get_by_label("What was said").fill("Corrected.")
    press(page, "Rename")
    page.get_by_label("Title", exact=True).fill("Renamed")

    press(page, "Confirm")

    expect(page.locator(".now")).to_have_text("Confirmed")
    export = meeting.export()
    assert (export["segments"][0]["text"], export["title"]) == ("Corrected.", "Renamed")
    assert (export["state"], export["changes"]) == ("confirmed", [])


def test_evidence_is_followed_and_a_line_corrected_by_keyboard(visit):
    far = Minutes(Source.MODEL, "en", summary=[Item("Far down.", ["line-500", "line-501"])])
    page, meeting = visit(count=600, its_minutes=far)
    chip = page.get_by_role("button", name="Evidence at").first

    chip.press("Enter")
    expect(page.locator(".line.marked")).to_have_count(2)
    expect(page.locator(".line.marked").first).to_be_in_viewport(ratio=0.9)
    expect(chip).to_be_in_viewport()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.get_by_label("What was said").fill("Corrected.")
    page.get_by_label("Speaker", exact=True).select_option(label="Engineering")
    page.get_by_label("What was said").press("Enter")
    expect(page.get_by_role("button", name="Edit the line")).to_be_focused()
    page.keyboard.press("Escape")

    expect(chip).to_be_focused()
    line = meeting.export()["segments"][501]
    assert (line["text"], line["speaker"]) == ("Corrected.", "SPEAKER_01")


def test_edited_minutes_still_follow_a_rename_and_edits_after_confirming_are_listed(visit):
    page, meeting = visit(names=["Design", "Al", "Support"])
    press(page, "Confirm")
    expect(page.locator(".now")).to_have_text("Confirmed")

    press(page.locator(".item").first, "Edit this item")
    page.get_by_label("Item", exact=True).fill("Also, Al has one thing left. Al가 말했다.")
    press(page, "Save")
    press(page, "Add an action item")
    page.get_by_label("Item", exact=True).fill("Update the help pages.")
    page.get_by_label("Owner", exact=True).fill("Al")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text("Cite at least one line of the transcript.")
    page.get_by_text("Support would like a week").click()
    press(page, "Save")
    expect(page.get_by_text("2 changes since it was confirmed")).to_be_visible()
    meeting.do("PATCH", "/speakers/SPEAKER_01", name="QA")

    expect(page.locator(".item").first).to_contain_text("Also, QA has one thing left. QA가 말했다.")
    added = meeting.export()["minutes"]["actions"][-1]
    assert (added["owner"], added["evidence"]) == ("QA", ["line-5"])

    press(page, "Regenerate")
    expect(page.get_by_role("dialog")).to_contain_text("New minutes will replace those edits.")
    page.keyboard.press("Escape")
    press(page, "Confirm")
    expect(page.locator(".changes")).to_be_hidden()
    assert meeting.get()["state"] == "confirmed"


def test_an_update_leaves_typing_and_the_focus_alone(stack, visit):
    page, meeting = visit(state=State.AWAITING_SPEAKERS, names=[None] * 3)
    name = page.get_by_role("combobox", name="Speaker 1")
    name.press_sequentially("Desi")
    set_status(stack, meeting.id, state=State.AWAITING_REVIEW)
    expect(page.locator(".toast")).to_contain_text("ready for review")
    page.keyboard.type("gn")
    expect(name).to_have_value("Design")

    page.locator(".line p").first.click()
    expect(page.get_by_label("What was said")).to_be_focused()
    page.keyboard.type(" Half")
    meeting.do("PATCH", "/segments/line-0", text="Theirs.", speaker="SPEAKER_02")
    meeting.do("PATCH", "/segments/line-1", text="Changed elsewhere.")
    expect(page.locator(".transcript")).to_contain_text("Changed elsewhere.")
    page.keyboard.type(" and whole.\n")

    expect(page.locator(".line p").first).to_contain_text("Where are we? Half and whole.")
    assert meeting.export()["segments"][0]["speaker"] == "SPEAKER_02"


def test_markup_shows_as_typed(visit):
    page, _ = visit()
    press(page, "Confirm")

    press(page, "Rename")
    page.get_by_label("Title").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    press(page, "Edit speakers")
    page.get_by_role("combobox", name="Speaker 1").fill(MARKUP)
    press(page, "Done")
    expect(page.locator(".line .who").first).to_have_text(MARKUP)
    for opener in (page.locator(".line p").first, page.get_by_label("Edit this item").first):
        opener.click()
        page.locator("textarea").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("textarea")).to_be_hidden()

    for place in (".line p", ".item p", ".lane.voice-0"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    expect(page.locator(".changes ins")).to_have_text([MARKUP] * 4)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("link", name="All meetings").click()
    expect(page.locator(".rows strong").first).to_have_text(MARKUP)


def test_a_hidden_tab_says_that_the_minutes_are_ready(stack, visit):
    page, meeting = visit(state=State.SUMMARIZING, its_minutes=None)
    expect(page.locator(".now")).to_have_text("Writing minutes")
    # A headless browser has no hidden tabs, and nowhere to show a notification.
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", {value: true});
        window.Notification = class {
            static permission = "granted";
            constructor(text, {body}) { window.notified = body; }
        };
    }""")

    set_status(stack, meeting.id, state=State.AWAITING_REVIEW)

    expect(page).to_have_title(
        "The meeting is ready for review · Spring release planning · Lastword"
    )
    assert page.evaluate("notified") == "Spring release planning"


def test_the_page_says_what_became_of_the_audio_and_exports_in_local_time(visit):
    gap = {"start_ms": 10_000, "end_ms": 25_000, "cause": "audio_missing"}
    page, _ = visit({"timezone_id": "Asia/Seoul"}, gaps=[gap], windows_abandoned=2)

    statement = page.get_by_role("region", name="What became of the audio")
    expect(statement).to_contain_text("The audio was deleted on")
    expect(statement).to_contain_text("41 s of 56 s was transcribed (73%), with one gap")
    expect(statement).to_contain_text("15 s of audio never arrived")
    expect(statement).to_contain_text("Still pending at deletion: 2")

    press(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Plain text").click()
    assert " KST" in download.value.path().read_text(encoding="utf-8")


def test_overdue_audio_is_explained_and_its_owner_can_delete_it_anyway(visit):
    held = {"transcript_complete": False, "audio_deleted_at_ms": None, "audio_overdue": True}
    page, meeting = visit(state=State.ENDED, waiting_for=Service.RECOGNISER, **held)
    expect(page.locator(".notices")).to_contain_text("The recogniser is not working.")

    press(page, "Delete it anyway")
    with page.expect_response(f"**{meeting.path}/audio") as answer:
        press(page, "Delete the audio")

    assert answer.value.status == 202


def test_a_line_goes_to_a_speaker_who_was_not_told_apart(visit):
    page, _ = visit(names=[], its_minutes=None)

    page.locator(".line p").first.click()
    page.get_by_label("Speaker", exact=True).select_option(label="Someone else…")
    press(page, "Save")
    page.get_by_role("dialog").get_by_label("Name").fill("Guest")
    press(page, "Add speaker")

    expect(page.locator(".line .who")).to_have_text(["Guest"])


def test_a_meeting_with_speakers_is_erased(visit):
    page, meeting = visit()

    press(page, "Erase")
    with page.expect_response(f"**{meeting.path}") as answer:
        press(page, "Erase for good")

    assert answer.value.status == 204
    expect(page.get_by_role("heading", name="Start a meeting")).to_be_visible()
    assert meeting.call("GET").status_code == 404
