"""Error, CPU time and memory of Lastword's recogniser beside stock faster-whisper's two calls.

    python -m benchmarks.accuracy [--model ID] RECORDING...

A recording is scored if it has a reference beside it, with the suffix .stm. Prints Markdown.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.recognisers import BATCHED, LASTWORD, WINDOWS, Result, measure
from benchmarks.recordings import length_s
from benchmarks.scoring import Score, read_reference, score
from benchmarks.table import Row, fraction, print_table
from lastword.processors.speech.models import fetch_model
from lastword.processors.speech.whisper import Whisper
from lastword.schemas.settings import Settings

DEFAULT_MODEL = "openai/whisper-base"
TARGETS = {WINDOWS: "1/3, error no higher", BATCHED: "2/3"}
BUDGET_S = 720  # Of audio, for `rows`: about two minutes' work with Whisper base.
COLUMNS = (
    "Recording",
    "Recogniser",
    "CPU min per audio hour",
    "Error %",
    "Misplaced %",
    "Longest dropped",
    "Longest invented",
    "Longest line, s",
)


def rows(folder: Path) -> Iterator[Row]:
    """For `make bench`. Takes whole recordings while they fit, those with a reference first."""
    lengths = {path: length_s(path) for path in sorted(folder.glob("*.*"))}
    recordings = sorted(filter(lengths.get, lengths), key=lambda path: not _reference(path))
    chosen, left_s = [], BUDGET_S
    for path in recordings:
        if lengths[path] <= left_s:
            chosen.append(path)
            left_s -= lengths[path]
    model = Settings().whisper_model or DEFAULT_MODEL
    paths, limit_s = (chosen, None) if chosen else (recordings[:1], BUDGET_S)
    results = _measure_all(model, paths, limit_s)
    scored = [] if limit_s else paths  # A reference does not fit a part of its recording.
    yield from _summary(model, results, scored)


def _measure_all(name: str, paths: Sequence[Path], limit_s: int | None) -> dict[str, list[Result]]:
    settings = Settings(whisper_model=name, whisper_device="cpu")
    model = fetch_model(settings)
    # Its graphs are built once, and that is no part of the memory that it needs.
    Whisper(settings.model_copy(update={"whisper_model": str(model)}))
    return {who: measure(who, model, paths, limit_s) for who in (LASTWORD, *TARGETS)}


def _summary(model: str, results: dict[str, list[Result]], paths: Sequence[Path]) -> Iterator[Row]:
    def notes(who: str) -> str:
        scores = filter(None, map(_score, paths, results[who]))
        errors = [each.error for each in scores]
        error = f"mean error {fmean(errors):.1f}%, " if errors else ""
        return f"{who}: {error}peak {results[who][-1].peak_mb:.0f} MB"

    own = _cpu(results[LASTWORD])
    for peer, target in TARGETS.items():
        theirs = _cpu(results[peer])
        yield Row(
            f"Transcription CPU per audio hour, {Path(model).name}",
            f"{own:.2f} min",
            f"{peer}: {theirs:.2f} min",
            fraction(own, theirs),
            target,
            f"{notes(LASTWORD)}; {notes(peer)}",
        )


def _cpu(results: Sequence[Result]) -> float:
    return 60 * sum(each.cpu_s for each in results) / sum(each.audio_s for each in results)


def _reference(path: Path) -> Path | None:
    return path.with_suffix(".stm") if path.with_suffix(".stm").exists() else None


def _score(path: Path, result: Result) -> Score | None:
    reference = _reference(path)
    return score(read_reference(reference), result.transcript) if reference else None


def _cells(found: Score | None) -> list[str]:
    if found is None:
        return [""] * 5
    return [
        f"{found.error:.1f}",
        "" if found.misplaced is None else f"{found.misplaced:.1f}",
        str(found.longest_dropped),
        str(found.longest_invented),
        f"{found.longest_line_s:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()

    results = _measure_all(args.model, args.recordings, None)
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for at, path in enumerate(args.recordings):
        for who, own in results.items():
            cells = [path.stem, who, f"{_cpu([own[at]]):.1f}", *_cells(_score(path, own[at]))]
            print("|", " | ".join(cells), "|")
    print()
    print_table(_summary(args.model, results, args.recordings))


if __name__ == "__main__":
    main()
