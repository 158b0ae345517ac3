"""Time and error of the recogniser on a GPU, beside stock faster-whisper's two calls, in float16.

    python -m benchmarks.gpu [--model ID] RECORDING

The recording needs a reference beside it, with the suffix .stm. Prints Markdown.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel

from benchmarks.accuracy import DEFAULT_MODEL
from benchmarks.recognisers import (
    BATCHED,
    WINDOW_MS,
    WINDOWS,
    with_lastword,
    with_stock,
    with_stock_batched,
)
from benchmarks.recordings import read_samples
from benchmarks.scoring import Passage, read_reference, score
from benchmarks.windows import cut_windows, transcribe
from lastword.audio.terms import RATE
from lastword.processors.speech.models import fetch_model
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings

WARM_UP_S = 90


def side_by_side(whisper, samples):
    """As a worker takes the windows of many meetings."""

    def passages(window):
        return [
            Passage(at_ms + line.start_ms, at_ms + line.end_ms, line.text)
            for at_ms, line in transcribe(whisper, [window])
        ]

    with ThreadPoolExecutor(whisper.at_once) as threads:
        for each in threads.map(passages, cut_windows(samples, WINDOW_MS)):
            yield from each


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()

    settings = Settings(whisper_model=args.model, whisper_device="cuda")
    whisper = Whisper(settings)
    stock = WhisperModel(str(fetch_model(settings)), "cuda", compute_type="float16")
    recognisers = {
        "Lastword, one window at a time": lambda it: with_lastword(whisper, it, WINDOW_MS),
        f"Lastword, {whisper.at_once} at once": lambda it: side_by_side(whisper, it),
        WINDOWS: lambda it: with_stock(stock, it, WINDOW_MS),
        BATCHED: lambda it: with_stock_batched(BatchedInferencePipeline(stock), it),
    }
    samples = read_samples(args.recording)
    reference = read_reference(args.recording.with_suffix(".stm"))
    print("| Recogniser | Seconds per audio hour | Error % | Longest dropped |\n|---|---|---|---|")
    for name, recognise in recognisers.items():
        list(recognise(samples[: WARM_UP_S * RATE]))
        started_s = time.monotonic()
        transcript = list(recognise(samples))
        hour_s = 3600 * (time.monotonic() - started_s) * RATE / len(samples)
        found = score(reference, transcript)
        print(
            f"| {name} | {hour_s:.1f} | {found.error:.1f} | {found.longest_dropped} |", flush=True
        )


if __name__ == "__main__":
    main()
