"""Caption delay and CPU, from a recorder's chunks replayed in real time through a whole stack.

    python -m benchmarks.captions [--usual-priority] CHUNKS REFERENCE.stm

CHUNKS is a folder of one WebM run's chunks, named in order. A word's delay runs from its end, as
timed in the stored transcript, until a watcher first gets a caption that has it in that place.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.scoring import Passage, read_reference, score
from lastword.audio import Recording
from lastword.cli.stack import ALL_ROLES, Stack
from lastword.schemas.settings import Settings
from lastword.storage import live
from tests.api import Api
from tests.captions.watching import watching
from tests.recorder import WEBM, record
from tests.voices import say

AT_USUAL_PRIORITY = """
from lastword.processors.captions import worker
worker.LOWEST_PRIORITY = 0
worker.run(worker.Settings())
"""


def replay(meeting, chunks):
    """Sends each chunk as its last sample is spoken. Returns when the run's first one was."""
    recording = Recording.open(WEBM, chunks[0])
    run = meeting.open_run()
    started_s = time.monotonic()
    for seq, chunk in enumerate(chunks):
        if span := recording.place(chunk):
            time.sleep(max(0, started_s + span.end_ms / 1000 - time.monotonic()))
        meeting.put(run, seq, chunk).raise_for_status()
    time.sleep(3)
    return started_s


def watch_replay(meeting, chunks):
    """Each list of captions, with the position that the speaker had reached when it arrived."""
    shown = []
    with watching(meeting) as watcher, ThreadPoolExecutor() as threads:
        replaying = threads.submit(replay, meeting, chunks)
        replaying.add_done_callback(lambda _: watcher.ask(True))  # Its answer ends the wait.
        while not replaying.done():
            if watcher.receive() == "captions":
                shown.append((time.monotonic(), watcher.captions))
    return [((at_s - replaying.result()) * 1000, captions) for at_s, captions in shown]


def delay_ms(word, shown):
    start_ms, end_ms, text = word
    for at_ms, captions in shown:
        for caption in captions:
            in_place = caption["start_ms"] <= end_ms and caption["end_ms"] > start_ms
            if in_place and set(plain(text)) <= set(plain(caption["text"])):
                return at_ms - end_ms
    return None


def plain(text):
    return re.findall(r"\w+", text.lower())


def report(name, words, shown):
    delays_s = [ms / 1000 for word in words if (ms := delay_ms(word, shown)) is not None]
    median_s, high_s, worst_s = np.percentile(delays_s, [50, 95, 100])
    print(
        f"Delay of {name}: median {median_s:.2f} s, p95 {high_s:.2f} s, worst {worst_s:.2f} s "
        f"({len(delays_s)} of {len(words)} were shown as stored)"
    )


def cores_during(process, work):
    before_s, started_s = sum(process.cpu_times()[:2]), time.monotonic()
    result = work()
    return (sum(process.cpu_times()[:2]) - before_s) / (time.monotonic() - started_s), result


def measure(stack, api, worker, chunks, reference):
    def report_idle(when):
        cores, _ = cores_during(worker, lambda: time.sleep(10))
        print(f"Idle {when}: {cores:.2%} of a core, {worker.memory_info().rss / 2**20:.0f} MiB")

    report_idle("before the first watcher")
    warm_up = api.create()
    with watching(warm_up) as watcher:
        warm_up.record(record(say("The budget is ready.")))
        watcher.sees("budget")

    meeting = api.create()
    cores, shown = cores_during(worker, lambda: watch_replay(meeting, chunks))
    print(f"CPU: {cores:.2f} cores. Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    meeting.end(chunks)
    meeting.finished()
    with live.session(stack.settings) as db:
        rows = db.execute("SELECT words FROM segments WHERE meeting_id = %s", [meeting.id])
        words = [word for (its_words,) in rows for word in its_words]
    report("all words", words, shown)
    report("sentences' last words", [w for w in words if re.search(r"[.?!]\W*$", w[2])], shown)

    # Each caption as it was last shown, before a later one or a segment took its place.
    last = []
    for _, captions in shown:
        from_ms = captions[0]["start_ms"] if captions else np.inf
        last = [each for each in last if each.end_ms <= from_ms] + [Passage(**c) for c in captions]
    print(f"Error: {score(reference, last).error:.1f}%")
    report_idle("afterwards")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument(
        "--usual-priority", action="store_true", help="for a machine that is busy with other work"
    )
    args = parser.parse_args()
    chunks = [path.read_bytes() for path in sorted(args.chunks.glob("*.bin"))]
    command = ["-c", AT_USUAL_PRIORITY]
    if not args.usual_priority:
        command = ["-m", "lastword", "run", "captions"]

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), port=0, diarizer="none")
        with Stack(settings, set(ALL_ROLES) - {"captions"}) as stack, Api(stack.address) as api:
            worker = subprocess.Popen(
                [sys.executable, *command], env=stack.environment, start_new_session=True
            )
            try:
                stack.wait_until_ready()
                process = psutil.Process(worker.pid)
                measure(stack, api, process, chunks, read_reference(args.reference))
            finally:
                worker.terminate()
                worker.wait()


if __name__ == "__main__":
    main()
