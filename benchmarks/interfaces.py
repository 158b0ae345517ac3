"""How long each feature takes through the API, the command line and the page.

    python -m benchmarks.interfaces [--files SMALL LARGE] [--only api|cli|page|start ...]

Small is a meeting of 100 lines among 10 meetings, and a file of 2 min. Large is one of 10,000 lines
(12 h) among 5,000, and a file of 1 h. Whisper is a stub, so an upload's time is the pipeline's own.
Each figure is the median of three, except for what is done once: uploading, erasing and starting.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import Page, sync_playwright

from benchmarks import stubbed
from benchmarks.stack import LASTWORD, up
from lastword.cli.stack import Stack
from lastword.gateway.exports import ExportFormat
from tests.api import Meeting
from tests.browser import seeding
from tests.waiting import eventually

ROUNDS = 3
PATIENCE_S = 120
SIZES = {"Small": (100, 10, 2), "Large": (10_000, 5_000, 60)}  # Lines, meetings, minutes.
INTERFACES = ("api", "cli", "page", "start")

Timings = Iterator[tuple[str, float]]
clock = time.monotonic
numbers = count()


@dataclass(frozen=True)
class Scene:
    stack: Stack
    meeting: Meeting
    lines: int
    file: Path

    def newest(self) -> Meeting:
        (newest,) = self.stack.api.get("/api/meetings?limit=1").json()["meetings"]
        return Meeting(self.stack.api, newest["id"])


def once(action: Callable[[], object]) -> float:
    started = clock()
    action()
    return clock() - started


def timed(action: Callable[[], object]) -> float:
    return statistics.median(once(action) for _ in range(ROUNDS))


def swaps() -> Iterator[tuple[str, str]]:
    """A replacement that changes a sixth of the lines, and its undoing, in turn."""
    return cycle([("twelfth", "12th"), ("12th", "twelfth")])


def by_api(scene: Scene) -> Timings:
    api, meeting, swap = scene.stack.api, scene.meeting, swaps()

    def replace() -> None:
        find, replacement = next(swap)
        meeting.do("POST", "/replace", find=find, replacement=replacement)

    def edit(path: str, field: str) -> None:
        meeting.do("PATCH", path, **{field: f"Edit {next(numbers)}"})

    def get(path: str) -> None:
        api.get(path).raise_for_status()

    yield "List", timed(partial(get, "/api/meetings"))
    yield "Open", timed(meeting.get)
    yield "Speakers' quotes", timed(partial(meeting.do, "GET", "/speakers"))
    yield "Edit a line", timed(partial(edit, "/segments/line-1", "text"))
    yield "Name a speaker", timed(partial(edit, "/speakers/SPEAKER_00", "name"))
    yield "Find and replace", timed(replace)
    replace()
    for name in ExportFormat:
        yield f"Export {name}", timed(partial(get, f"{meeting.path}/export?format={name}"))
    other = Meeting(api, seeding.seed(scene.stack, count=scene.lines))
    merge = partial(other.do, "POST", "/speakers/SPEAKER_01/merge", into="SPEAKER_00")
    yield "Merge speakers", once(merge)
    yield "Erase", once(partial(other.do, "DELETE"))
    yield "Create", timed(api.create)
    new = api.create()
    with scene.file.open("rb") as file:
        yield "Upload, until accepted", once(lambda: new.upload(file).raise_for_status())
    at_rest = partial(eventually, lambda: new.get()["state"] == "awaiting_review", 600)
    yield "Upload, from then to minutes", once(at_rest)


def by_cli(scene: Scene) -> Timings:
    environment = scene.stack.environment | {"LASTWORD_URL": scene.stack.address.url}
    meeting_id, swap = scene.meeting.id, swaps()

    def run(*arguments: object) -> None:
        command = [*LASTWORD, *map(str, arguments)]
        subprocess.run(command, env=environment, capture_output=True, check=True)

    yield "`--help`", timed(partial(run, "--help"))
    yield "List", timed(partial(run, "list"))
    yield "Open", timed(partial(run, "show", meeting_id))
    yield "Find and replace", timed(lambda: run("replace", meeting_id, *next(swap)))
    yield "Export txt", timed(partial(run, "export", meeting_id))
    yield "Upload, until it is printed", once(partial(run, "transcribe", scene.file))
    uploaded = scene.newest().id
    yield "Replay a meeting", once(partial(run, "replay", "show", uploaded))
    yield "Replay, rebuild it", once(partial(run, "replay", "rebuild", "--meeting", uploaded))
    yield "Erase", once(partial(run, "erase", "--yes", uploaded))


def by_page(scene: Scene) -> Timings:
    address = scene.stack.address
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(base_url=address.url, locale="en-US").new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.goto(f"/?token={address.token}")
        yield from _on_page(scene, page)


def _on_page(scene: Scene, page: Page) -> Timings:
    def until(condition: str) -> None:
        """Playwright's own selectors would search a long transcript for longer than it takes."""
        page.evaluate(
            f"""new Promise((shown, failed) => {{
                setTimeout(failed, {PATIENCE_S * 1000});
                (function look() {{ requestAnimationFrame(({condition}) ? shown : look) }})();
            }})"""
        )

    def visit(path: str, selector: str, number: int) -> None:
        page.goto(path)
        until(f"document.querySelectorAll('{selector}').length >= {number}")

    def edit() -> float:
        text = f"Edit {next(numbers)}"
        page.evaluate("document.querySelector('.line p').click()")
        until("document.activeElement.closest('.line') && 'value' in document.activeElement")
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(text)
        saved = f"document.querySelector('.line p').textContent.startsWith('{text}')"
        return once(lambda: (page.keyboard.press("Enter"), until(saved)))

    def upload() -> None:
        page.locator("input[type=file]").first.set_input_files(scene.file)
        eventually(lambda: scene.newest().id != before and scene.newest().get()["runs"])

    yield "Open", timed(partial(visit, f"/meetings/{scene.meeting.id}", ".line", scene.lines))
    yield "Edit a line", statistics.median(edit() for _ in range(ROUNDS))
    yield "List", timed(partial(visit, "/", ".rows > li", 10))
    before = scene.newest().id
    yield "Upload, until accepted", once(upload)
    scene.newest().do("DELETE")


def starts() -> Timings:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, LASTWORD_DATA_DIR=folder),
    ):
        for name in ("First start", "Later start"):
            with up() as (_, ready_s):
                yield name, ready_s


def set_scene(stack: Stack, lines: int, meetings: int, file: Path) -> Scene:
    model = seeding.seed(stack)
    with seeding.connect(stack) as db:
        db.execute(
            """INSERT INTO meetings (id, owner, title, confirm_speakers, ended, sealed, released,
                                     status)
               SELECT gen_random_uuid(), owner, title, true, true, true, true, status
               FROM meetings, generate_series((SELECT count(*) + 2 FROM meetings), %s)
               WHERE id = %s""",
            [meetings, model],
        )
    return Scene(stack, Meeting(stack.api, seeding.seed(stack, count=lines)), lines, file)


def recording(folder: Path, minutes: int) -> Path:
    path = folder / f"{minutes}.webm"
    chunks = map(stubbed.chunk, range(minutes * stubbed.CHUNKS_PER_WINDOW))
    path.write_bytes(b"".join(chunks)[:-1])  # The last byte starts the next chunk's block.
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=Path, nargs=2, metavar=("SMALL", "LARGE"))
    parser.add_argument("--only", nargs="+", choices=INTERFACES, default=INTERFACES)
    asked = parser.parse_args()
    ways = {"api": by_api, "cli": by_cli, "page": by_page}
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        files = asked.files or [recording(folder, minutes) for *_, minutes in SIZES.values()]
        stack = cleanup.enter_context(stubbed.running(decoding=True)).stack
        for (lines, meetings, _), file in zip(SIZES.values(), files, strict=True):
            scene = set_scene(stack, lines, meetings, file)
            for interface in (name for name in ways if name in asked.only):
                for feature, took_s in ways[interface](scene):
                    seconds[interface, feature].append(took_s)
    if "start" in asked.only:
        seconds |= {("cli", name): [took_s] for name, took_s in starts()}

    print("| Through | Feature | Small, ms | Large, ms |\n|---|---|---|---|")
    for names, times_s in seconds.items():
        print("|", " | ".join([*names, *(f"{1000 * it:,.0f}" for it in times_s)]), "|")


if __name__ == "__main__":
    main()
