"""What holds for every screen: signing in, the headers, the languages and accessibility."""

import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from lastword.gateway import notices
from lastword.schemas.vocabulary import MinutesProblem, SpeakersProblem, State, UploadProblem
from tests.browser.screens import module, press, walk, walk_as_a_team
from tests.browser.seeding import seed

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`))"""


@pytest.fixture
def visitor(stack):
    with httpx.Client(base_url=stack.address.url, timeout=60, trust_env=False) as client:
        yield client


def test_the_sign_in_link_leads_only_to_our_own_screens(stack, visitor):
    token = stack.address.token
    assert visitor.get("/", params={"token": "wrong"}).status_code == 401
    for elsewhere in ("//elsewhere.invalid", "https://elsewhere.invalid/", "/\\elsewhere.invalid"):
        assert visitor.get("/", params={"token": token, "next": elsewhere}).status_code == 422
    assert visitor.get("/api/meetings").status_code == 401

    answer = visitor.get("/", params={"token": token, "next": "/meetings/abc-1"})

    assert (answer.status_code, answer.headers["location"]) == (303, "/meetings/abc-1")
    assert visitor.get("/api/meetings").status_code == 200


def test_the_policy_is_strict_and_only_this_versions_files_are_cached(visitor):
    document = visitor.get("/meetings/any")
    policy = document.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert set(re.findall(r"(?<=-src )[^;]+", policy)) == {"'none'", "'self'"}
    assert document.headers["cache-control"] == "no-cache"

    script = re.search(r'src="(.*?)"', document.text)[1]
    assert "immutable" in visitor.get(script).headers["cache-control"]
    assert visitor.get("/static/another/main.js").headers["cache-control"] == "no-store"
    assert visitor.get("/api/meetings").headers["cache-control"] == "no-store"
    assert "swagger" in visitor.get("/docs").text


def test_a_signed_out_visitor_pastes_the_link_and_stays_at_the_meeting(stack, page):
    page.context.clear_cookies()
    page.goto(f"/meetings/{seed(stack)}")

    page.get_by_label("Token or link").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("That token or link is wrong, used or expired.")
    page.get_by_label("Token or link").fill(f"{stack.address.url}/?token={stack.address.token}")
    press(page, "Sign in")

    expect(page.get_by_role("heading", level=1)).to_have_text("Spring release planning")


def test_both_languages_have_words_for_everything_and_the_choice_is_kept(stack, open_page):
    meeting_id = seed(
        stack, its_minutes=None, minutes_problem=MinutesProblem.QUOTA, minutes_hint="Top it up."
    )
    page = open_page(f"/meetings/{meeting_id}", locale="ko-KR")
    english, korean = (module(page, f"words/{to}.js", "(it) => it.default") for to in ("en", "ko"))

    def blanks(words):
        return {key: set(re.findall(r"{\w+}", text)) for key, text in words.items()}

    def named(prefix):
        return {key.removeprefix(prefix) for key in english if key.startswith(prefix)}

    source = Path(notices.__file__).read_text(encoding="utf-8")
    literal_codes = re.findall(r'(?:code=|_with_hint\(\s*)"(\w+)"', source)
    assert blanks(english) == blanks(korean)
    assert named("notice.") == {*literal_codes, *MinutesProblem, *SpeakersProblem, *UploadProblem}
    assert named("cause.") == {*notices.WAITING_FOR, *notices.ABSENT, *notices.ABANDONMENTS}
    assert named("state.") == set(State)

    notice = page.locator(".minutes .note")
    expect(notice).to_have_text(korean["notice.minutes_quota"] + "Top it up.")
    press(page, "English")
    page.reload()
    expect(notice).to_have_text(english["notice.minutes_quota"] + "Top it up.")
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_the_page_works_with_local_storage_turned_off(page):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.reload()
    page.get_by_label("Spoken language").select_option("de")
    press(page, "한국어")
    expect(page.locator("html")).to_have_attribute("lang", "ko")


@pytest.mark.skipif(not AXE.exists(), reason="`npm install` has not brought axe-core")
@pytest.mark.parametrize(("installation", "tour"), [("stack", walk), ("team", walk_as_a_team)])
def test_every_screen_fits_a_phone_and_axe_finds_nothing_serious(
    request, open_page, installation, tour
):
    stack = request.getfixturevalue(installation)
    page = open_page(stack=stack)
    page.add_init_script(path=AXE)
    found = {}

    for screen in tour(page, stack):
        for scheme, width in (("dark", 320), ("light", 1280)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            faults = page.evaluate(SERIOUS)
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append("wider than the screen")
            if faults:
                found[screen, scheme] = faults

    assert not found
