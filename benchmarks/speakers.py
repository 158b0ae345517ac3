"""Error and CPU time of the live diarizer, on one thread.

    python -m benchmarks.speakers [--window-s 60] RECORDING...

It uses the embedding model in LASTWORD_SPEAKER_MODEL. Each recording has its reference beside it,
with the suffix .stm. Prints a Markdown table.
"""

import argparse
import itertools
import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.recordings import read_samples
from benchmarks.scoring import _units
from benchmarks.windows import cut_windows, transcribe
from lastword.audio.terms import RATE
from lastword.processors.speakers.attribution import Word, attribute
from lastword.processors.speakers.live import PUBLISHED_THRESHOLD, LiveDiarizer
from lastword.processors.speakers.turns import Turn
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings

HEADING = "| Recording | Speaker error % | Speakers | CPU s per audio hour |\n|---|---|---|---|"


class Said(NamedTuple):
    speaker: str
    text: str


def read_speakers(stm: Path) -> list[Said]:
    rows = stm.read_text(encoding="utf-8").splitlines()
    return [Said(*row.split(maxsplit=5)[2::3]) for row in rows]


def with_speakers(lines: Sequence[Sequence[Word]], turns: Sequence[Turn]) -> Iterator[Said]:
    for words, parts in zip(lines, attribute(lines, turns), strict=True):
        for (first, speaker), (stop, _) in itertools.pairwise([*parts, (len(words), 0)]):
            yield Said(str(speaker), "".join(text for _, _, text in words[first:stop]))


def speaker_error(reference: Sequence[Said], transcript: Sequence[Said]) -> float:
    """Percent of the aligned words with the wrong speaker, under the best one-to-one naming."""
    by_character = any(re.search("[가-힣]", said.text) for said in reference)
    truth, result = (_units(side, by_character) for side in (reference, transcript))
    texts = (" ".join(unit.text for unit in side) for side in (truth, result))
    pairs = Counter(
        (truth[chunk.ref_start_idx + at].speaker, result[chunk.hyp_start_idx + at].speaker)
        for chunk in jiwer.process_words(*texts).alignments[0]
        if chunk.type in ("equal", "substitute")
        for at in range(chunk.ref_end_idx - chunk.ref_start_idx)
    )
    real, found = ({said.speaker for said in side} for side in (reference, transcript))
    counts = np.array([[pairs[one, other] for other in found] for one in real])
    return 100 * (1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def write_pipeline(folder: Path, segmentation: Path, embedding: Path) -> Path:
    """speaker-diarization-3.1's published recipe, around the given files."""
    folder.mkdir(parents=True, exist_ok=True)
    # pyannote picks an embedding's loader by words in its path.
    (folder / "wespeaker.onnx").symlink_to(embedding.resolve())
    # It also loads a PLDA, which this kind of clustering never uses.
    zeros, ones, identity = np.zeros(2), np.ones(2), np.eye(2)
    np.savez(folder / "xvec_transform.npz", mean1=zeros, mean2=zeros, lda=identity)
    np.savez(folder / "plda.npz", mu=zeros, tr=identity, psi=ones)
    config = {
        "pipeline": {
            "name": "pyannote.audio.pipelines.SpeakerDiarization",
            "params": {
                "segmentation": str(segmentation.resolve()),
                "segmentation_batch_size": 32,
                "embedding": str(folder / "wespeaker.onnx"),
                "embedding_batch_size": 32,
                "embedding_exclude_overlap": True,
                "clustering": "AgglomerativeClustering",
                "plda": str(folder),
            },
        },
        "params": {
            "segmentation": {"min_duration_off": 0.0},
            "clustering": {
                "method": "centroid",
                "min_cluster_size": 12,
                "threshold": PUBLISHED_THRESHOLD,
            },
        },
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--window-s", type=int, default=60)
    args = parser.parse_args()

    settings = Settings(whisper_model="openai/whisper-base", whisper_threads=1)
    whisper, live = Whisper(settings), LiveDiarizer(settings)

    print(HEADING)
    for path in args.recordings:
        reference, samples = read_speakers(path.with_suffix(".stm")), read_samples(path)
        windows = cut_windows(samples, args.window_s * 1000)
        lines = [
            [(at_ms + word.start_ms, at_ms + word.end_ms, word.text) for word in line.words]
            for at_ms, line in transcribe(whisper, windows)
        ]
        started_s = time.process_time()
        voices = [(at_ms, live.listen(window, lambda: None)) for at_ms, window in windows]
        turns = live.cluster(voices, None)
        cpu_s = time.process_time() - started_s
        transcript = list(with_speakers(lines, turns))
        found, real = (len({said.speaker for said in side}) for side in (transcript, reference))
        print(
            f"| {path.stem} | {speaker_error(reference, transcript):.1f} | {found} of {real} "
            f"| {cpu_s * 3600 * RATE / len(samples):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
