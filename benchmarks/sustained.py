"""How many live meetings the machine sustains, beside stock windows on the same cores.

Both sides are first given more windows than they can take, which gives their throughput. Stock's
is its figure. Lastword's must then be confirmed, a little lower, by that many meetings in real
time, whose second windows may not be stored noticeably later than their first.
"""

import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks import peers
from benchmarks.harness import (
    CHUNK_S,
    PATIENCE_S,
    WINDOW_S,
    PeakMemory,
    Recorder,
    excerpt,
    longest_recording,
    running,
    stack_pids,
)
from benchmarks.table import Row
from lastword.audio.terms import RATE
from lastword.storage import live
from tests.recorder import record

ROLES = ("gateway", "stream", "recogniser", "housekeeping")
WINDOWS = 2
SHARES_TO_TRY = (0.95, 0.8)
MOST_GROWTH_S = 1.5  # In a minute. That is what 2.5% too many meetings would add.
LOOK_EVERY_S = 0.25


def rows(folder, excerpts=6, copies=3, shares=SHARES_TO_TRY):
    _, samples = longest_recording(folder)
    chance = random.Random(1)
    # A window is complete once a chunk has gone past its edge.
    length_s = WINDOWS * WINDOW_S + CHUNK_S
    talks = [
        excerpt(samples, chance.uniform(0, len(samples) / RATE), length_s) for _ in range(excerpts)
    ]
    recordings = [record(talk) for talk in talks]

    with running(ROLES, diarizer="none") as stack, live.session(stack.settings) as db:
        Recorder(stack.api, recordings[0]).catch_up(stack, len(recordings[0]))
        throughput, words = saturated(stack, db, recordings * copies)
        with PeakMemory(*stack_pids()) as peak:
            for share in shares:
                count = max(1, int(share * throughput))
                early_s, late_s = lags_s(stack, db, recordings, count)
                if sustained := late_s - early_s <= MOST_GROWTH_S:
                    break

    windows = [excerpt(talk, n * WINDOW_S, WINDOW_S) for talk in talks for n in range(WINDOWS)]
    (took_s, texts), stock_gb = peers.apart(peers.stock_saturated, stack.settings, windows)
    stock = len(windows) * WINDOW_S / took_s
    yield Row(
        "Live meetings sustained, with transcripts",
        f"{count} in real time" if sustained else f"fewer than {count}",
        f"Stock windows, saturated: {stock:.1f}",
        f"{'' if sustained else 'under '}{count / stock:.2f}",
        "2.5 or more",
        f"saturated {throughput:.1f}; median lag {early_s:.1f} s, a minute later {late_s:.1f} s; "
        f"{words / copies:.0f} words, stock {len(' '.join(texts).split())}; "
        f"stack {peak.gb:.2f} GB, stock {stock_gb:.2f} GB",
    )


def saturated(stack, db, recordings):
    """Seconds of audio taken in and transcribed per second, and the words that were stored."""
    recorders = [Recorder(stack.api, chunks) for chunks in recordings]
    started_s = time.monotonic()
    with ThreadPoolExecutor(4) as senders:
        sending = senders.map(Recorder.send, recorders)
        took_s = max(stored_at_s(db, recorders).values()) - started_s
        list(sending)
    texts = [line["text"] for each in recorders for line in each.meeting.export()["segments"]]
    # A window ends at a pause a little before its edge.
    query = "SELECT sum(end_ms - start_ms) FROM windows WHERE meeting_id = ANY(%s)"
    [(heard_ms,)] = db.execute(query, [[each.meeting.id for each in recorders]])
    return float(heard_ms) / 1000 / took_s, len(" ".join(texts).split())


def lags_s(stack, db, recordings, count):
    """The median time from a window's edge to its transcript, for the first and the last window."""
    recorders = [Recorder(stack.api, recordings[n % len(recordings)]) for n in range(count)]
    # The meetings are already under way, so that their windows' edges come evenly from the start.
    ages_s = [WINDOW_S * n / count for n in range(count)]
    for recorder, age_s in zip(recorders, ages_s, strict=True):
        recorder.send(int(age_s // CHUNK_S))
    starts_s = [time.monotonic() - age_s for age_s in ages_s]
    with ThreadPoolExecutor(count) as senders:
        playing = senders.map(Recorder.play, recorders, starts_s)
        stored_s = stored_at_s(db, recorders)
        list(playing)
    return [
        statistics.median(
            stored_s[recorder.meeting.id, window] - start_s - (window + 1) * WINDOW_S
            for recorder, start_s in zip(recorders, starts_s, strict=True)
        )
        for window in (0, WINDOWS - 1)
    ]


def stored_at_s(db, recorders):
    """Waits for all these meetings' windows, and says when each was first seen."""
    ids, seen_s = [recorder.meeting.id for recorder in recorders], {}
    query = "SELECT meeting_id, window_no FROM windows WHERE meeting_id = ANY(%s)"
    deadline_s = time.monotonic() + PATIENCE_S
    while len(seen_s) < len(ids) * WINDOWS:
        if time.monotonic() > deadline_s:
            raise SystemExit("Some windows were never transcribed.")
        time.sleep(LOOK_EVERY_S)
        seen_s = dict.fromkeys(db.execute(query, [ids]), time.monotonic()) | seen_s
    return seen_s
