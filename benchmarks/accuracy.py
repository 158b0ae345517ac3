"""Error and CPU time of Lastword's recogniser beside stock faster-whisper, on one thread.

    python -m benchmarks.accuracy [--model ID] [--window-s 60] [--no-stock] RECORDING...

Each recording has its reference beside it, with the suffix .stm. Prints a Markdown table.
"""

import argparse
import functools
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.recordings import read_samples
from benchmarks.scoring import Passage, read_reference, score
from lastword.audio.terms import RATE, SAMPLES_PER_MS, Samples
from lastword.processors.speech.edges import find_cut
from lastword.processors.speech.models import fetch_model
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.commands import EDGE_ZONE_MS
from lastword.schemas.settings import Settings

COLUMNS = (
    "Recording",
    "Recogniser",
    "Error %",
    "Misplaced %",
    "Longest dropped",
    "Longest invented",
    "Longest line, s",
    "CPU min per audio hour",
)


def with_lastword(whisper: Whisper, samples: Samples, window_ms: int) -> Iterator[Passage]:
    def between(start_ms: int, end_ms: int) -> Samples:
        return samples[start_ms * SAMPLES_PER_MS : end_ms * SAMPLES_PER_MS]

    length_ms, zone_ms = len(samples) // SAMPLES_PER_MS, min(EDGE_ZONE_MS, window_ms)
    cuts = [
        edge_ms - zone_ms + find_cut(between(edge_ms - zone_ms, edge_ms))
        for edge_ms in range(window_ms, length_ms, window_ms)
    ]
    spoken: Counter[str] = Counter()
    for start_ms, end_ms in zip([0, *cuts], [*cuts, length_ms], strict=True):
        window = between(start_ms, end_ms)
        heard = whisper.transcribe(window, language=None, spoken=spoken, progress=lambda: None)
        for line in heard.lines:
            spoken[line.language] += line.end_ms - line.start_ms
            yield Passage(start_ms + line.start_ms, start_ms + line.end_ms, line.text)


def with_stock(model: Any, samples: Samples, window_ms: int) -> Iterator[Passage]:
    size = window_ms * SAMPLES_PER_MS
    for first in range(0, len(samples), size):
        start_ms = first / SAMPLES_PER_MS
        for line in model.transcribe(samples[first : first + size])[0]:
            yield Passage(start_ms + line.start * 1000, start_ms + line.end * 1000, line.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--window-s", type=int, default=60)
    parser.add_argument("--no-stock", action="store_true")
    args = parser.parse_args()

    settings = Settings(whisper_model=args.model, whisper_device="cpu", whisper_threads=1)
    recognisers = {"Lastword": functools.partial(with_lastword, Whisper(settings))}
    if not args.no_stock:
        from faster_whisper import WhisperModel

        model = WhisperModel(str(fetch_model(settings)), "cpu", compute_type="int8", cpu_threads=1)
        recognisers["stock"] = functools.partial(with_stock, model)

    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for path in args.recordings:
        samples, reference = read_samples(path), read_reference(path.with_suffix(".stm"))
        for name, recogniser in recognisers.items():
            started_s = time.process_time()
            transcript = list(recogniser(samples, args.window_s * 1000))
            cpu_min_per_hour = 60 * (time.process_time() - started_s) / (len(samples) / RATE)
            result = score(reference, transcript)
            misplaced = "" if result.misplaced is None else f"{result.misplaced:.1f}"
            print(
                f"| {path.stem} | {name} | {result.error:.1f} | {misplaced} "
                f"| {result.longest_dropped} | {result.longest_invented} "
                f"| {result.longest_line_s:.1f} | {cpu_min_per_hour:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
