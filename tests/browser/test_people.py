"""Signing in and out, invitations, tokens, and what each role is shown."""

import pytest
from playwright.sync_api import expect

from tests.api import Meeting
from tests.browser.recording import button, meeting_of, stored
from tests.browser.screens import module, press
from tests.browser.seeding import seed
from tests.people.provider import PASSWORD
from tests.people.team import bearing, invite, share

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def stack(team):
    return team


def test_the_provider_refuses_an_outsider_and_brings_a_member_back_to_the_line(stack, page):
    def sign_in(user, path):
        page.context.clear_cookies()
        page.goto(path)
        page.get_by_role("link", name="Sign in with Example").click()
        page.get_by_label("Username").fill(stack.provider[user])
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Log in")

    sign_in("outsider", "/")
    expect(page.get_by_role("alert")).to_contain_text("That account has no access here.")
    expect(page).to_have_url("/")

    sign_in("member", "/account")
    expect(page.locator(".entry")).to_contain_text("member@example.com")
    meeting = Meeting(stack.api, seed(stack))
    meeting.do(
        "POST", "/participants", person=page.request.get("/api/me").json()["id"], role="viewer"
    )
    sign_in("member", f"/meetings/{meeting.id}#line-line-9")
    expect(page.locator(".line.marked")).to_contain_text("accessibility audit")


def test_an_invitation_works_once_and_its_holder_makes_a_token_and_signs_out(stack, page):
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="People").click()
    press(page, "Invite")
    page.keyboard.type(f"{MARKUP}\n")
    link = page.get_by_role("textbox", name=f"Sign-in link for {MARKUP}").input_value()

    for _ in range(2):  # Looking does not spend it.
        page.goto(link)
        expect(page.locator(".note")).to_contain_text("Continuing signs them out")
        expect(page).to_have_url("/join")
    press(page, f"Continue as {MARKUP}")
    expect(page.get_by_text("No meetings yet")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("used or expired")

    page.get_by_role("link", name="Settings").click()
    press(page, "New token")
    page.keyboard.type("Script\n")
    script = bearing(stack, page.get_by_role("textbox", name="Your new token").input_value())
    assert script.get("/api/me").json()["name"] == MARKUP
    expect(page.locator(".tabs")).to_have_count(0)
    press(page, "Close")
    press(page, "Revoke")
    press(page.get_by_role("dialog"), "Revoke")
    expect(page.locator(".rows")).to_have_count(0)
    assert not script.is_signed_in

    press(page, "Sign out")
    with page.expect_navigation():
        press(page.get_by_role("dialog"), "Sign out")
    page.get_by_label("Token or link").fill(link)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("used or expired")


def test_the_administrator_removes_someone_and_hands_their_meetings_over(stack, open_page):
    leaver, heir = invite(stack, "Leaver"), invite(stack, "Heir")
    meeting = leaver.create()
    page = open_page("/people")
    row, dialog = page.locator(".entry", has_text="Leaver"), page.get_by_role("dialog")

    press(row, "Remove")
    press(dialog, "Remove")
    press(row, "Hand over meetings")
    assert not leaver.is_signed_in
    page.get_by_label("New owner").select_option(heir.id)
    press(dialog, "Hand over")
    press(row, "Restore")
    press(row, "New link")

    assert heir.at(meeting).get()["role"] == "owner"
    leaver.follow({"url": dialog.get_by_role("textbox").input_value()})
    assert leaver.is_signed_in


def test_a_guests_page_follows_their_role_as_the_owner_changes_it(stack, open_page):
    person, path = invite(stack, "Guest"), f"/meetings/{seed(stack, 'Shared')}"
    owner = open_page(path)
    press(owner, "Share")
    owner.get_by_label("Share with").select_option(label="Guest (Signs in by link)")
    press(owner, "Add")
    expect(owner.get_by_label("Access for Guest")).to_have_value("viewer")

    guest = open_page(person=person)
    guest.get_by_role("link", name="Shared by").click()
    expect(guest.get_by_text("View only")).to_be_visible()
    guest.locator(".item .chip").first.click()
    guest.keyboard.press("ArrowDown")
    expect(guest.get_by_text("The one thing left")).to_be_focused()
    guest.locator(".line p").first.click()
    expect(guest.locator("main button:not(.chip, .way-back), main form")).to_have_text(
        ["Shared", "Export"]
    )

    owner.get_by_label("Access for Guest").select_option("editor")
    expect(button(guest, "Confirm")).to_be_visible()
    expect(button(guest, "Erase")).to_have_count(0)

    press(owner, "Stop sharing with Guest")
    expect(guest.get_by_role("heading", level=1)).to_have_text("There is no such meeting")
    expect(guest).to_have_title("Lastword")


def test_a_recorder_that_loses_access_stops_and_keeps_the_unsent_audio_for_its_person(
    stack, open_page
):
    person, meeting = invite(stack, "Recorder"), stack.api.create()
    person_id = person.id
    share(meeting, person, "editor")
    page = open_page(f"/meetings/{meeting.id}", person=person)
    press(page, "Record")
    meeting.until(lambda it: it["duration_ms"])

    share(meeting, person, "viewer")
    expect(page.locator(".stranded")).to_contain_text("You may no longer record in its meeting.")
    expect(page.locator(".recorder")).to_contain_text("so recording stopped")
    expect(page.locator(".recorder button")).to_have_count(0)

    page.get_by_role("link", name="Settings").click()
    press(page, "Sign out")
    expect(page.get_by_role("dialog")).to_contain_text("Some audio is only in this browser.")
    press(page, "Cancel")

    page.goto(f"/?token={stack.address.token}")
    expect(button(page, "Record")).to_be_visible()
    assert module(page, "recording/index.js", "({stranded}) => stranded.list()") == []
    assert stored(page)["chunks"]

    page.context.clear_cookies()
    page.reload()
    link = stack.api.post(f"/api/people/{person_id}/link").json()
    page.get_by_label("Token or link").fill(link["url"])
    press(page, "Sign in")
    press(page, "Make a new meeting")
    assert page.request.get(meeting_of(stack, page).path).json()["runs"]
