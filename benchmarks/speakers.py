"""Error and CPU time of the live diarizer beside the stock pyannote pipeline, on one thread.

    python -m benchmarks.speakers [--stock pytorch_model.bin] [--window-s 60] RECORDING...

Both use the embedding model in LASTWORD_SPEAKER_MODEL. The stock pipeline runs if --stock names a
copy of pyannote/segmentation-3.0's weights, which are gated. Each recording has its reference
beside it, with the suffix .stm. Prints a Markdown table.
"""

import argparse
import itertools
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import jiwer
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.recordings import read_samples
from benchmarks.scoring import _units
from lastword.audio.terms import RATE, SAMPLES_PER_MS, Samples
from lastword.processors.speakers.attribution import Word, attribute
from lastword.processors.speakers.live import PUBLISHED_THRESHOLD, LiveDiarizer
from lastword.processors.speakers.models import embedding_source
from lastword.processors.speakers.pipeline import PipelineDiarizer
from lastword.processors.speakers.turns import Turn
from lastword.processors.speech.edges import find_cut
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.commands import EDGE_ZONE_MS
from lastword.schemas.settings import Settings

HEADING = """\
| Recording | Diarizer | Speaker error % | Speakers | CPU s per audio hour | CPU s after the end |
|---|---|---|---|---|---|"""

Window = tuple[int, Samples]


class Said(NamedTuple):
    speaker: str
    text: str


class Result(NamedTuple):
    turns: list[Turn]
    cpu_s: float
    cpu_after_end_s: float


def read_speakers(stm: Path) -> list[Said]:
    rows = stm.read_text(encoding="utf-8").splitlines()
    return [Said(*row.split(maxsplit=5)[2::3]) for row in rows]


def cut_windows(samples: Samples, window_ms: int) -> list[Window]:
    size, zone = (ms * SAMPLES_PER_MS for ms in (window_ms, min(EDGE_ZONE_MS, window_ms)))
    zones = range(size - zone, len(samples) - zone, size)
    cuts = [first + find_cut(samples[first : first + zone]) * SAMPLES_PER_MS for first in zones]
    starts_ms = (first // SAMPLES_PER_MS for first in (0, *cuts))
    return list(zip(starts_ms, np.split(samples, cuts), strict=True))


def transcribe(whisper: Whisper, windows: Sequence[Window]) -> Iterator[list[Word]]:
    spoken: Counter[str] = Counter()
    for at_ms, samples in windows:
        heard = whisper.transcribe(samples, language=None, spoken=spoken, progress=lambda: None)
        for line in heard.lines:
            spoken[line.language] += line.end_ms - line.start_ms
            yield [(at_ms + word.start_ms, at_ms + word.end_ms, word.text) for word in line.words]


def with_live(diarizer: LiveDiarizer, windows: Sequence[Window]) -> Result:
    """The last window is the tail, so it counts as work after the end."""
    blobs, started_s = [], time.process_time()
    for at_ms, samples in windows:
        ended_s = time.process_time()
        blobs.append((at_ms, diarizer.listen(samples, lambda: None)))
    turns = diarizer.cluster(blobs, None)
    return Result(turns, time.process_time() - started_s, time.process_time() - ended_s)


def with_stock(diarizer: PipelineDiarizer, file: BinaryIO) -> Result:
    started_s = time.process_time()
    turns = diarizer.diarize(file, None, lambda: None)
    cpu_s = time.process_time() - started_s
    return Result(turns, cpu_s, cpu_s)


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


def load_stock(segmentation: Path, embedding: Path) -> PipelineDiarizer:
    import torch

    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = write_pipeline(Path(name), segmentation, embedding)
        return PipelineDiarizer(Settings(diarizer_pipeline=str(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--stock", type=Path)
    parser.add_argument("--window-s", type=int, default=60)
    args = parser.parse_args()

    settings = Settings(whisper_model="openai/whisper-base", whisper_threads=1)
    whisper, live = Whisper(settings), LiveDiarizer(settings)
    stock = args.stock and load_stock(args.stock, embedding_source(settings).fetch())

    print(HEADING)
    for path in args.recordings:
        reference = read_speakers(path.with_suffix(".stm"))
        samples = read_samples(path)
        windows = cut_windows(samples, args.window_s * 1000)
        lines = list(transcribe(whisper, windows))
        results = {"live": with_live(live, windows)}
        if stock:
            with path.open("rb") as file:
                results["stock"] = with_stock(stock, file)
        for name, result in results.items():
            transcript = list(with_speakers(lines, result.turns))
            found, real = (len({said.speaker for said in side}) for side in (transcript, reference))
            print(
                f"| {path.stem} | {name} | {speaker_error(reference, transcript):.1f} "
                f"| {found} of {real} | {result.cpu_s * 3600 * RATE / len(samples):.0f} "
                f"| {result.cpu_after_end_s:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
