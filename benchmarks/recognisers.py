"""Lastword's recogniser and its two peers, each timed in a process of its own, on one thread."""

import functools
import multiprocessing
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.recordings import read_samples
from benchmarks.scoring import Passage
from lastword.audio.terms import RATE, SAMPLES_PER_MS, Samples
from lastword.schemas.settings import Settings

LASTWORD, WINDOWS, BATCHED = "Lastword", "stock windows", "stock batched"
WINDOW_MS = 60_000


class Result(NamedTuple):
    transcript: list[Passage]
    audio_s: float
    cpu_s: float
    peak_mb: float
    """The most memory that the process had held by the end of this recording."""


def measure(name: str, model: Path, paths: Sequence[Path], limit_s: int | None) -> list[Result]:
    """What one recogniser makes of each recording's first `limit_s`. Loading is not timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, name, model, paths, limit_s).result()


def with_lastword(whisper: Any, samples: Samples, window_ms: int) -> Iterator[Passage]:
    from benchmarks.windows import cut_windows, transcribe  # The peers' processes do without.

    for at_ms, line in transcribe(whisper, cut_windows(samples, window_ms)):
        yield Passage(at_ms + line.start_ms, at_ms + line.end_ms, line.text)


def with_stock(model: Any, samples: Samples, window_ms: int) -> Iterator[Passage]:
    size = window_ms * SAMPLES_PER_MS
    for first in range(0, len(samples), size):
        start_ms = first / SAMPLES_PER_MS
        for line in model.transcribe(samples[first : first + size])[0]:
            yield Passage(start_ms + line.start * 1000, start_ms + line.end * 1000, line.text)


def with_stock_batched(pipeline: Any, samples: Samples) -> Iterator[Passage]:
    for line in pipeline.transcribe(samples, beam_size=1)[0]:
        yield Passage(line.start * 1000, line.end * 1000, line.text)


def _measure(name: str, model: Path, paths: Sequence[Path], limit_s: int | None) -> list[Result]:
    transcribe, results = _load(name, model), []
    for path in paths:
        samples = read_samples(path, limit_s)
        started_s = time.process_time()
        transcript = list(transcribe(samples))
        cpu_s = time.process_time() - started_s
        peak_mb = _peak_mb()
        results.append(Result(transcript, len(samples) / RATE, cpu_s, peak_mb))
    return results


def _peak_mb() -> float:
    # Not getrusage, whose peak starts at the parent's.
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def _load(name: str, model: Path) -> Callable[[Samples], Iterator[Passage]]:
    if name == LASTWORD:
        from lastword.processors.speech.whisper import Whisper

        settings = Settings(whisper_model=str(model), whisper_device="cpu", whisper_threads=1)
        return functools.partial(with_lastword, Whisper(settings), window_ms=WINDOW_MS)

    from faster_whisper import BatchedInferencePipeline, WhisperModel

    stock = WhisperModel(str(model), "cpu", compute_type="int8", cpu_threads=1)
    if name == WINDOWS:
        return functools.partial(with_stock, stock, window_ms=WINDOW_MS)
    return functools.partial(with_stock_batched, BatchedInferencePipeline(stock))
