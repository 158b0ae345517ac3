"""A walk through every screen, in whichever language the page is in."""

from functools import partial
from urllib.parse import urlsplit

from lastword.schemas.minutes import Item, Minutes, Source
from lastword.schemas.vocabulary import MinutesProblem, Service, State
from tests.browser.seeding import LINES, MINUTES, seed
from tests.people.team import invite, link_for

GAPS = [
    {"start_ms": 13_700, "end_ms": 14_050, "cause": "audio_missing"},
    {"start_ms": 23_000, "end_ms": 23_400, "cause": "not_transcribed"},
]


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def module(page, path, expression, *values):
    """`expression`, a function of the page's module at `path`, and of `values`."""
    script = f"""async ([path, values]) => {{
        const module = await import(new URL(path, document.querySelector("script").src));
        return ({expression})(module, ...values);
    }}"""
    return page.evaluate(script, [path, list(values)])


def said(page, key, **values):
    return module(page, "words/index.js", "({t}, ...asked) => t(...asked)", key, values)


def press_key(page, key):
    page.get_by_role("button", name=said(page, key), exact=True).first.click()


def walk(page, stack, lines=LINES, minutes=MINUTES):
    """Yields each screen's name once it is shown. It ends signed out."""

    say, choose = partial(said, page), partial(press_key, page)

    def visit(**how):
        page.goto(f"/meetings/{seed(stack, **{'lines': lines, 'its_minutes': minutes} | how)}")
        page.locator(".transcript").wait_for()

    visit(state=State.AWAITING_SPEAKERS, names=[None] * 3, its_minutes=None)
    yield "speakers"
    choose("speakers.merge")
    yield "merge"

    visit()
    page.locator(".item .chip").first.click()
    yield "review"
    choose("export.action")
    yield "export"
    choose("close")
    choose("review.confirm")
    page.locator(".now.confirmed").wait_for()
    page.locator(".line p").nth(1).click()
    page.keyboard.type(" OK.")
    page.locator(".line p").nth(2).click()
    page.locator(".changes").wait_for()
    page.locator(".actions .item .icon-button").first.click()
    yield "editing"

    extracts = Minutes(Source.EXTRACTS, "en", summary=[Item(lines[1][1], ["line-1"])])
    visit(its_minutes=extracts, names=[], gaps=GAPS, windows_given_up=1)
    yield "gaps"

    hint = "Check the account behind LASTWORD_LLM_KEY."
    visit(its_minutes=None, minutes_problem=MinutesProblem.QUOTA, minutes_hint=hint)
    yield "no-minutes"
    choose("regenerate.action")
    yield "regenerate"

    held = {"transcript_complete": False, "audio_deleted_at_ms": None, "audio_overdue": True}
    waiting = {"state": State.ENDED, "waiting_for": Service.RECOGNISER, "windows": 3}
    visit(its_minutes=None, names=[], count=4, **held, **waiting)
    yield "overdue"

    page.goto("/")
    page.locator("input[type=file]").set_input_files(
        {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"This is not audio."}
    )
    page.locator(".uploads .problem").wait_for()
    yield "home"

    choose("record.start")
    page.locator(".recorder.recording").wait_for()
    yield "recording"
    choose("record.pause")
    page.locator(".recorder.paused").wait_for()
    yield "paused"
    choose("record.resume")
    page.locator(".recorder.recording").wait_for()
    page.context.set_offline(True)
    page.locator(".safety.behind").wait_for()
    yield "offline"
    page.context.request.delete(f"/api{urlsplit(page.url).path}")
    page.context.set_offline(False)
    page.locator(".alone").wait_for()
    page.locator(".stranded .note").wait_for()
    yield "erased"
    choose("stranded.discard")
    yield "discard"
    press(page.get_by_role("dialog"), say("stranded.discard"))
    page.locator(".stranded .note").wait_for(state="hidden")

    page.context.clear_cookies()
    page.goto("/?token=wrong")
    page.get_by_role("alert").wait_for()
    yield "sign-in"


def walk_as_a_team(page, team, lines=LINES, minutes=MINUTES, word="the"):
    """Likewise, for the screens that need other people, a provider or kept audio."""
    choose = partial(press_key, page)
    link = link_for(team, "Support")
    team.api.delete(f"/api/people/{invite(team, 'Contractor').id}")
    meeting_id = seed(team, lines=lines, its_minutes=minutes, kept=True)
    sharing = {"person": link["person"]["id"], "role": "viewer"}
    team.api.post(f"/api/meetings/{meeting_id}/participants", json=sharing).raise_for_status()
    link_for(team, "Design")

    page.goto(f"/search?q={word}")
    page.locator("summary").click()
    page.locator("mark").first.wait_for()
    yield "search"
    page.locator(".hits a").first.click()
    page.locator(".line.marked .play").click()
    choose("speakers.open")
    page.locator(".quotes .play").first.wait_for()
    yield "listening"
    choose("share.action")
    page.locator(".adder").wait_for()
    yield "sharing"
    choose("close")
    choose("replace.open")
    yield "replace"

    page.goto("/account")
    choose("tokens.new")
    page.keyboard.type("Nightly export\n")
    page.locator("dialog [readonly]").wait_for()
    yield "token"
    choose("close")
    yield "account"
    page.goto("/people")
    page.locator(".entry").first.wait_for()
    yield "people"
    page.goto("/vocabulary")
    page.locator(".terms").wait_for()
    yield "vocabulary"

    page.goto(link["url"])
    page.locator(".alone .note").wait_for()
    yield "invitation"
    page.locator(".alone button").click()
    page.locator(f"[href$='{meeting_id}']").click()
    page.locator(".transcript").wait_for()
    yield "viewing"

    page.context.clear_cookies()
    page.goto("/?problem=not_admitted")
    page.locator(".alone a").wait_for()
    yield "provider"
