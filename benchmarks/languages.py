"""How many turns of a meeting in English and Korean come out in their own language.

    python -m benchmarks.languages ENGLISH KOREAN

Each recording needs a reference with times beside it, with the suffix .stm. Prints Markdown.
"""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.accuracy import DEFAULT_MODEL
from benchmarks.recognisers import WINDOW_MS, with_lastword
from benchmarks.recordings import read_samples
from benchmarks.scoring import read_reference
from lastword.audio.terms import SAMPLES_PER_MS
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings

LENGTH_MS = 300_000
KOREAN_SHARES = (0.5, 0.2)
BANDS = {"Over 4 s": 4000, "2 to 4 s": 2000, "Under 2 s": 0}


def turns_of(path):
    samples = read_samples(path)
    return [
        samples[int(turn.start_ms) * SAMPLES_PER_MS : int(turn.end_ms) * SAMPLES_PER_MS]
        for turn in read_reference(path.with_suffix(".stm"))
    ]


def splice(english, korean, share, chance):
    """The audio, and each turn's start, end and whether it is Korean."""
    parts, turns, at_ms = [], [], 0
    while at_ms < LENGTH_MS:
        is_korean = chance.random() < share
        speech, pause_ms = chance.choice(korean if is_korean else english), chance.randrange(1000)
        parts += [speech, np.zeros(pause_ms * SAMPLES_PER_MS, np.float32)]
        turns.append((at_ms, end_ms := at_ms + len(speech) // SAMPLES_PER_MS, is_korean))
        at_ms = end_ms + pause_ms
    return np.concatenate(parts), turns


def is_right(lines, start_ms, end_ms, is_korean):
    """Whether lines in the turn's own script cover more of it than the others do."""
    balance_ms = 0
    for line in lines:
        overlap_ms = max(0, min(end_ms, line.end_ms) - max(start_ms, line.start_ms))
        in_hangul = bool(re.search("[가-힣]", line.text))
        balance_ms += overlap_ms if in_hangul == is_korean else -overlap_ms
    return balance_ms > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("korean", type=Path)
    args = parser.parse_args()

    whisper = Whisper(Settings(whisper_model=DEFAULT_MODEL))
    english, korean, chance = turns_of(args.english), turns_of(args.korean), random.Random(1)
    results = defaultdict(list)
    for share in KOREAN_SHARES:
        samples, turns = splice(english, korean, share, chance)
        lines = list(with_lastword(whisper, samples, WINDOW_MS))
        for start_ms, end_ms, is_korean in turns:
            band = next(name for name, least_ms in BANDS.items() if end_ms - start_ms >= least_ms)
            results[band].append(is_right(lines, start_ms, end_ms, is_korean))
    print("| Turn | In its own language |\n|---|---|")
    for band in BANDS:
        print(f"| {band} | {sum(results[band])} of {len(results[band])} |")


if __name__ == "__main__":
    main()
