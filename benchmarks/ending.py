"""End pressed → transcript complete: beside a grace and a stock call, and during an upload.

Each meeting is a random excerpt: one whole window, then a tail of a random length. All but its
last whole chunk is sent at once and transcribed. The rest is sent in real time, so an End just
after a window's edge finds that window still in work.
"""

import random
import statistics
import time
from contextlib import contextmanager, nullcontext

from benchmarks import peers
from benchmarks.harness import (
    CHUNK_S,
    WINDOW_S,
    PeakMemory,
    Recorder,
    excerpt,
    following,
    longest_recording,
    running,
    stack_pids,
)
from benchmarks.table import Row, fraction
from lastword.audio.terms import RATE
from tests.recorder import record

GRACE_S = 10


def rows(folder, ends=10, upload_s=3600):
    _, samples = longest_recording(folder)
    chance = random.Random(1)
    # One End in each tenth of the window, so that a few of them are still a fair sample.
    tails_s = [WINDOW_S * (number + chance.random()) / ends for number in range(ends)]
    meetings = [
        excerpt(samples, chance.uniform(0, len(samples) / RATE), WINDOW_S + tail_s)
        for tail_s in tails_s
    ]

    with running() as stack:
        upload = Upload(stack.api, excerpt(samples, 0, upload_s))
        stack.wait_until_ready()
        press_end(stack, meetings[-1])  # The first is slower, while Java compiles Kafka.
        with PeakMemory(*stack_pids()) as peak:
            alone = [press_end(stack, meeting) for meeting in meetings]
        with PeakMemory(*stack_pids()) as busy_peak:
            busy = [press_end(stack, meeting, upload.in_work) for meeting in meetings]
    tails = [meeting[WINDOW_S * RATE :] for meeting in meetings]
    stock, stock_gb = peers.apart(peers.stock_one_by_one, stack.settings, tails)

    alone_s, busy_s = ([took_s for took_s, _ in side] for side in (alone, busy))
    stock_s = [GRACE_S + took_s for took_s, _ in stock]
    ratios = [ours / theirs for ours, theirs in zip(alone_s, stock_s, strict=True)]
    yield Row(
        f"End → transcript, {ends} ends",
        _spread(alone_s),
        f"{GRACE_S} s and a stock call: {_spread(stock_s)}",
        f"median {fraction(statistics.median(ratios), 1)}, worst {fraction(max(ratios), 1)}",
        "1/5, 1/3",
        f"{_words(alone)} words in the tails, stock {_words(stock)}; "
        f"stack {peak.gb:.2f} GB, stock {stock_gb:.2f} GB",
    )
    medians, worst = (how(busy_s) / how(alone_s) for how in (statistics.median, max))
    yield Row(
        f"End → transcript during a {upload_s / 60:.0f} min upload",
        _spread(busy_s),
        f"No upload: {_spread(alone_s)}",
        f"median {medians:.2f}, worst {worst:.2f}",
        "2",
        f"{_words(busy)} words in the tails; stack {busy_peak.gb:.2f} GB",
    )


def press_end(stack, samples, meanwhile=nullcontext):
    """The time from End to a complete transcript, and the text after the last window's edge."""
    recorder = Recorder.of(stack.api, samples)
    whole_chunks, rest_s = divmod(len(samples) / RATE, CHUNK_S)
    recorder.catch_up(stack, int(whole_chunks) - 1)
    with following(recorder.meeting) as until, meanwhile():
        recorder.send(int(whole_chunks))
        time.sleep(rest_s)
        pressed_s = time.monotonic()
        recorder.end()
        until(lambda meeting: meeting["transcript_complete"])
        took_s = time.monotonic() - pressed_s
    lines = recorder.meeting.finished()["segments"]
    middles_ms = [(line["start_ms"] + line["end_ms"]) / 2 for line in lines]
    late = [it for it, ms in zip(lines, middles_ms, strict=True) if ms >= WINDOW_S * 1000]
    return took_s, " ".join(line["text"] for line in late)


class Upload:
    """Keeps a file being transcribed, by uploading it anew when little of it is left."""

    def __init__(self, api, samples):
        self._api, self._file, self._meeting = api, b"".join(record(samples)), None
        self._nearly_all = 0.7 * len(samples) / RATE / WINDOW_S

    @contextmanager
    def in_work(self):
        if self._meeting and self._meeting.get()["progress"]["settled"] > self._nearly_all:
            self._meeting.do("DELETE")
            self._meeting = None
        if not self._meeting:
            self._meeting = self._api.create()
            self._meeting.upload(self._file).raise_for_status()
            with following(self._meeting) as until:
                until(lambda meeting: meeting["progress"]["settled"])
        yield
        if self._meeting.get()["transcript_complete"]:
            raise SystemExit("The upload was transcribed before the tail was, so nothing is shown.")


def _spread(times_s):
    return f"median {statistics.median(times_s):.2f} s, worst {max(times_s):.2f} s"


def _words(results):
    return sum(len(text.split()) for _, text in results)
