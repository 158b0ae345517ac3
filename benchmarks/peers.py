"""Lastword's peers, each in a process of its own, so that its memory can be told apart."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from benchmarks.harness import PeakMemory
from lastword.audio.terms import RATE
from lastword.processors.speech.device import device, threads
from lastword.processors.speech.models import fetch_model


def apart(function, *arguments):
    """The function's result, and the peak memory in gigabytes of the process that it ran in."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with PeakMemory(process.submit(os.getpid).result()) as peak:
            result = process.submit(function, *arguments).result()
        return result, peak.gb


def stock_one_by_one(settings, clips):
    """Each clip's time and text, with all the threads on one clip at a time."""
    hear, results = _stock(settings, clips[0], cpu_threads=threads(settings)), []
    for clip in clips:
        started_s = time.monotonic()
        text = hear(clip)
        results.append((time.monotonic() - started_s, text))
    return results


def stock_saturated(settings, clips):
    """The time for all the clips, and their texts, with a clip on each thread."""
    hear = _stock(settings, clips[0], cpu_threads=1, num_workers=threads(settings))
    started_s = time.monotonic()
    with ThreadPoolExecutor(threads(settings)) as pool:
        texts = list(pool.map(hear, clips))
    return time.monotonic() - started_s, texts


def _stock(settings, warm_up, **threading):
    """faster-whisper's default call, with Lastword's model, device and precision."""
    from faster_whisper import WhisperModel

    where = device(settings)
    precision = "float16" if where == "cuda" else "int8"
    model = WhisperModel(str(fetch_model(settings)), where, compute_type=precision, **threading)

    def hear(samples):
        return "".join(line.text for line in model.transcribe(samples)[0])

    hear(warm_up[: 5 * RATE])
    return hear
