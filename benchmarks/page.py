"""How fast a long meeting opens and scrolls in headless Chromium.

    python -m benchmarks.page [--lines 5000] [--rounds 5]

Starts a gateway, and writes the meeting straight into its database. Prints a Markdown table.
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from lastword.cli.stack import Stack
from lastword.schemas.settings import Settings
from tests.browser.seeding import seed

FRAMES = 300
PX_PER_FRAME = 100  # 6,000 px a second: a hard fling.

# From the start of navigation until the frame after the one that holds every line.
WHEN_SHOWN = """
window.shown = new Promise((resolve) => {
  const look = () => document.querySelectorAll(".line").length < LINES
    ? requestAnimationFrame(look)
    : requestAnimationFrame(() => resolve(performance.now()));
  look();
});
"""
SCROLL = """async ([frames, step]) => {
  const times = [await new Promise(requestAnimationFrame)];
  while (times.length <= frames) {
    scrollBy(0, step);
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def measure(browser: Browser, stack: Stack, meeting_id: str, lines: int) -> dict[str, float]:
    """One visit, with an empty cache."""
    with browser.new_context(base_url=stack.address.url) as context:
        context.request.get("/", params={"token": stack.address.token})
        page = context.new_page()
        page.add_init_script(WHEN_SHOWN.replace("LINES", str(lines)))
        devtools = context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_ms() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(f"/meetings/{meeting_id}")
        open_ms, opening_cpu_ms = page.evaluate("shown"), busy_ms()
        page.wait_for_timeout(1000)  # The page reads the meeting again once its feed connects.
        before_ms = busy_ms()
        frames_ms = page.evaluate(SCROLL, [FRAMES, PX_PER_FRAME])
        return {
            "Opening, ms": open_ms,
            "Opening, main thread's CPU ms": opening_cpu_ms,
            "Scrolling, median frame ms": statistics.median(frames_ms),
            "Scrolling, 95th percentile frame ms": statistics.quantiles(frames_ms, n=20)[-1],
            "Scrolling, main thread's CPU ms a frame": (busy_ms() - before_ms) / FRAMES,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Settings(data_dir=Path(folder), port=0), roles=["gateway"]) as stack,
        sync_playwright() as playwright,
    ):
        stack.wait_until_listening()
        meeting_id = seed(stack, count=arguments.lines)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rounds = [
            measure(browser, stack, meeting_id, arguments.lines) for _ in range(arguments.rounds)
        ]
    print(f"{arguments.lines} lines; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    print("| Measure | Median | Worst |\n|---|---|---|")
    for name in rounds[0]:
        values = [each[name] for each in rounds]
        print(f"| {name} | {statistics.median(values):.1f} | {max(values):.1f} |")


if __name__ == "__main__":
    main()
