"""Caption delay and CPU beside WhisperLive, from a recording's opening played in real time.

A word's delay runs from its end, as timed in Lastword's stored transcript, until a watcher first
gets a caption that has it in that place. Lastword's CPU is the whole stack's, with the transcript
and the speakers that follow End.
"""

import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import whisper_live
from benchmarks.harness import (
    PeakMemory,
    Recorder,
    cpu_s,
    excerpt,
    following,
    longest_recording,
    running,
    stack_pids,
)
from benchmarks.scoring import Passage, read_reference, score
from benchmarks.table import Row, fraction
from lastword.audio.terms import RATE
from lastword.processors.captions.model import caption_settings
from lastword.processors.speech.device import threads
from lastword.processors.speech.models import fetch_model
from lastword.storage import live
from tests.captions.watching import watching
from tests.recorder import record

CHUNK_S = 1  # As the page records while captions are on.
CLOSING_S = 4  # Of silence, so that the last words have time to be shown.
SLACK_MS = 500  # Each side times its captions in its own way.


class Showing(NamedTuple):
    shown: list[tuple[float, list[Passage]]]
    """Each list of captions, with the position that the speaker had reached when it arrived."""
    cores: float
    gb: float


def rows(folder, length_s=115):
    samples, reference = opening(folder, length_s)
    with running() as stack:
        stack.wait_until_ready()
        warm_up(stack.api, samples)
        recorder = Recorder.of(stack.api, samples, CHUNK_S)
        before_s = cpu_s(worker := stack.pid("captions"))
        ours = measured(stack_pids(), partial(play, recorder), samples)
        worker_cores = (cpu_s(worker) - before_s) * RATE / len(samples)
        with live.session(stack.settings) as db:
            query = "SELECT words FROM segments WHERE meeting_id = %s"
            words = [word for (its,) in db.execute(query, [recorder.meeting.id]) for word in its]

    model = fetch_model(caption_settings(stack.settings))
    for count in sorted({1, threads(stack.settings)}):  # Lastword's captions have one thread.
        with whisper_live.serving(stack.settings.cache_dir, model, count) as (pid, url):
            theirs = measured([pid], partial(whisper_live.play, url, samples), samples)
        (our_delay_s, our_figures, our_notes), (delay_s, figures, notes) = (
            summary(side, words, reference) for side in (ours, theirs)
        )
        yield Row(
            "Caption delay, and CPU for a captioned meeting",
            our_figures,
            f"WhisperLive, {count} thread{'s' * (count > 1)}: {figures}",
            f"delay {fraction(our_delay_s, delay_s)}, CPU {fraction(ours.cores, theirs.cores)}",
            "1/2, 1/3",
            f"Lastword {our_notes}, caption worker {worker_cores:.2f} cores; WhisperLive {notes}",
        )


def opening(folder, length_s):
    """It ends with a whole passage of the reference, if there is one with times."""
    path, samples = longest_recording(folder)
    stm = path.with_suffix(".stm")
    passages = read_reference(stm) if stm.exists() else []
    reference = [passage for passage in passages if 0 < passage.end_ms <= length_s * 1000]
    speech = excerpt(samples, 0, reference[-1].end_ms / 1000 if reference else length_s)
    return np.pad(speech, (0, CLOSING_S * RATE)), reference


def warm_up(api, samples):
    """The caption model is loaded for the first watcher."""
    recorder = Recorder(api, record(samples, chunk_s=CHUNK_S))
    with watching(recorder.meeting) as watcher:
        recorder.send(len(recorder.chunks) - CLOSING_S)
        watcher.until(lambda _: watcher.captions, 600)
    recorder.end()
    recorder.meeting.finished()


def play(recorder):
    shown = []
    with watching(recorder.meeting) as watcher, ThreadPoolExecutor() as pool:
        started_s = time.monotonic()
        playing = pool.submit(recorder.play, started_s)
        playing.add_done_callback(lambda _: watcher.ask(True))  # Its answer ends the wait.
        while not playing.done():
            if watcher.receive() == "captions":
                captions = [Passage(**caption) for caption in watcher.captions]
                shown.append(((time.monotonic() - started_s) * 1000, captions))
        playing.result()
    recorder.end()
    with following(recorder.meeting) as until:
        until(lambda meeting: meeting["audio"] == "deleted")
    return shown


def measured(pids, work, samples):
    before_s = cpu_s(*pids)
    with PeakMemory(*pids) as peak:
        shown = work()
    return Showing(shown, (cpu_s(*pids) - before_s) * RATE / len(samples), peak.gb)


def summary(side, words, reference):
    """The median delay, the figures and the notes."""
    delays_s = [ms / 1000 for word in words if (ms := delay_ms(word, side.shown)) is not None]
    if not delays_s:
        raise SystemExit("No word was captioned in time. Is the machine busy?")
    median_s, high_s = statistics.median(delays_s), np.percentile(delays_s, 95)
    notes = f"showed {len(delays_s)} of {len(words)} words, {side.gb:.2f} GB"
    if reference:
        notes += f", error {score(reference, as_last_shown(side.shown)).error:.1f}%"
    return median_s, f"median {median_s:.2f} s, p95 {high_s:.2f} s, {side.cores:.2f} cores", notes


def delay_ms(word, shown):
    start_ms, end_ms, text = word
    for at_ms, captions in shown:
        for caption in captions if at_ms > start_ms else ():
            apart_ms = max(caption.start_ms - end_ms, start_ms - caption.end_ms)
            if apart_ms < SLACK_MS and plain(text) <= plain(caption.text):
                return at_ms - end_ms
    return None


def plain(text):
    return set(re.findall(r"\w+", text.lower()))


def as_last_shown(shown):
    """Each caption before a later one, or a stored segment, took its place."""
    last = []
    for _, captions in shown:
        from_ms = captions[0].start_ms if captions else np.inf
        last = [each for each in last if each.start_ms < from_ms] + captions
    return last
