"""The first screen: the list, and files that become meetings."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.screens import press
from tests.browser.seeding import seed
from tests.recorder import encode
from tests.voices import say, silence
from tests.waiting import eventually

TURNS = [
    (0, "Good morning. Today we have to choose a date for the spring release."),
    (1, "The checkout is finished, and I will send the test report by Friday."),
    (0, "Thank you. Then we have decided to launch on the twelfth of March."),
    (1, "That works for me. The support team needs a week to get ready."),
]


def drop(page, name, content):
    page.get_by_role("button", name="Upload a file").wait_for()
    files = page.evaluate_handle(
        """([name, hex]) => {
            const files = new DataTransfer();
            files.items.add(new File([Uint8Array.from(hex.match(/../g), (x) => `0x${x}`)], name));
            return files;
        }""",
        [name, content.hex()],
    )
    page.dispatch_event("main", "dragover", {"dataTransfer": files})
    expect(page.get_by_text("Drop to transcribe")).to_be_visible()
    page.dispatch_event("main", "drop", {"dataTransfer": files})


def test_a_dropped_file_with_two_voices_goes_all_the_way_to_confirmed(stack, open_page):
    if stack.settings.diarizer == "none":
        pytest.skip("LASTWORD_SPEAKER_MODEL names no speaker model")
    speech = [part for voice, text in TURNS for part in (say(text, voice), silence(0.8))]
    page = open_page()

    drop(page, "Launch date.ogg", encode(np.concatenate(speech), "ogg", "libopus"))
    page.locator(".rows").get_by_role("link", name="Launch date").click()
    page.get_by_role("combobox", name="Speaker 1").fill("Chair", timeout=180_000)
    page.keyboard.press("Enter")
    page.keyboard.type("Tester\n")

    expect(page.locator(".line .who")).to_have_text(["Chair", "Tester"] * 2)
    expect(page.locator(".minutes .badge")).to_have_text("Extracts")
    expect(page.locator(".audio")).to_contain_text("The audio was deleted")
    page.locator(".actions .item", has_text="Tester").get_by_label("Evidence at").first.click()
    page.locator(".line.marked p", has_text="Friday").click()
    page.get_by_label("What was said").fill("I will send the test report by Monday.")
    press(page, "Save")
    press(page, "Regenerate")
    press(page.get_by_role("dialog"), "Regenerate")
    expect(page.locator(".minutes .actions")).to_contain_text("Monday")
    press(page, "Confirm")
    expect(page.locator(".now")).to_have_text("Confirmed")


def test_a_file_that_is_not_audio_is_refused_and_leaves_no_meeting(stack, page):
    drop(page, "Shopping.txt", b"Milk and eggs.")

    expect(page.locator(".uploads")).to_contain_text("not audio")
    eventually(lambda: "Shopping" not in stack.api.get("/api/meetings").text)


def test_a_file_past_the_limit_and_a_folder_are_refused_before_anything_is_sent(stack, page):
    sent = []
    page.on("request", lambda it: it.method != "GET" and sent.append(it.url))
    page.get_by_role("button", name="Upload a file").wait_for()
    page.evaluate(
        """(size) => {
            const [large, folder] = [new File(["a"], "Large.mp4"), new File([], "Folder")];
            Object.defineProperty(large, "size", { value: size });
            folder.arrayBuffer = () => Promise.reject(new DOMException("", "NotFoundError"));
            const dataTransfer = { types: ["Files"], files: [large, folder] };
            dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
        }""",
        stack.settings.max_upload_bytes + 1,
    )

    expect(page.locator(".uploads .problem")).to_contain_text(["at most 4,096 MB", "folder"])
    assert sent == []


def test_the_list_is_paged_and_a_recording_survives_browsing_it(stack, open_page):
    for number in range(21):
        seed(stack, f"Number {number}.", count=1, its_minutes=None)
    page = open_page()
    expect(page.locator(".rows > li")).to_have_count(20)
    press(page, "Record")
    expect(page.locator(".recorder.recording")).to_be_visible()
    for word, count in {"Record": 0, "Pause": 1, "Resume": 0, "End": 1}.items():
        expect(page.get_by_role("button", name=word)).to_have_count(count)
    path = page.evaluate("location.pathname")

    page.get_by_role("link", name="All meetings").click()
    press(page, "Older")
    page.get_by_role("link", name="Number 0.").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Number 0.")
    page.get_by_role("banner").get_by_role("link", name="Recording").click()
    expect(page.locator(".recorder.recording")).to_be_visible()
    press(page, "End")

    expect(page.locator(".stages")).to_be_visible()
    assert len(stack.api.get(f"/api{path}").json()["runs"]) == 1
