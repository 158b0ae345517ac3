"""Whether an audio minute costs more in a long meeting.

    python -m benchmarks.length [--hours 10] [--decode]

Live meetings go through the real pipeline as fast as it takes them, from the first chunk until the
audio is deleted and the minutes are written. Whisper is a stub; so are decoding a window and
finding its cuts, unless --decode is given. Those cost the same for every window, and would only
hide what grows.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks import stubbed
from benchmarks.harness import Recorder
from benchmarks.stubbed import CHUNKS_PER_WINDOW, Pipeline
from benchmarks.table import Row
from tests.waiting import eventually

Usage = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Cost:
    cpu_ms: dict[str, float]  # For each audio minute.
    peak_gb: float

    @classmethod
    def of(cls, looks: list[Usage], minutes: int) -> "Cost":
        first, last = looks[0], looks[-1]
        cpu_ms = {name: 1000 * (last[name][0] - first[name][0]) / minutes for name in first}
        peak_gb = max(sum(gb for _, gb in look.values()) for look in looks[1:])
        return cls({"all": sum(cpu_ms.values()), **cpu_ms}, peak_gb)


def record(pipeline: Pipeline, hours: int) -> list[Usage]:
    """What had been used at the start, after each hour, and when the meeting was finished."""
    per_hour = 60 * CHUNKS_PER_WINDOW
    recorder = Recorder(pipeline.stack.api, [*map(stubbed.chunk, range(hours * per_hour))])
    looks = [pipeline.usage()]
    for hour in range(1, hours + 1):
        recorder.send(hour * per_hour)
        eventually(lambda: _keeps_up(recorder.meeting.get()["progress"]))
        looks.append(pipeline.usage())
    recorder.end()
    eventually(lambda: recorder.meeting.get()["state"] == "awaiting_review")
    looks.append(pipeline.usage())
    if (finished := recorder.meeting.finished())["gaps"] or not finished["segments"]:
        raise RuntimeError("The meeting was not transcribed whole.")
    return looks


def _keeps_up(progress: dict[str, int]) -> bool:
    return progress["settled"] >= progress["windows"] - 1


def measure(hours: int, *, decoding: bool) -> dict[str, Cost]:
    with stubbed.running(decoding=decoding) as pipeline:
        record(pipeline, 2)  # Or the broker's compiler would be charged to the short meeting.
        short, long = record(pipeline, 1), record(pipeline, hours)
    hourly = [Cost.of(list(pair), 60) for pair in pairwise(long[:-1])]
    return {
        "1 h meeting": Cost.of(short, 60),
        f"{hours} h meeting": Cost.of(long, 60 * hours),
        "Its first hour": hourly[0],
        "Its last hour": hourly[-1],
    }


def rows(_: Path) -> Iterator[Row]:
    short, long, first, last = measure(10, decoding=False).values()
    yield Row(
        "CPU per audio minute in a 10 h meeting, recogniser stubbed out",
        f"{long.cpu_ms['all']:.0f} ms",
        f"{short.cpu_ms['all']:.0f} ms in a 1 h meeting",
        f"{long.cpu_ms['all'] / short.cpu_ms['all']:.2f}",
        "within 20%",
        f"first hour {first.cpu_ms['all']:.0f} ms, last hour {last.cpu_ms['all']:.0f} ms",
    )
    yield Row(
        "Peak memory in a 10 h meeting, recogniser stubbed out",
        f"{long.peak_gb:.2f} GB",
        f"{short.peak_gb:.2f} GB in a 1 h meeting",
        f"{long.peak_gb / short.peak_gb:.2f}",
        "within 20%",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=int, default=10)
    parser.add_argument("--decode", action="store_true")
    asked = parser.parse_args()
    costs = measure(asked.hours, decoding=asked.decode)
    print("| |", " | ".join(costs), "|\n|" + "---|" * (len(costs) + 1))
    for part in costs["1 h meeting"].cpu_ms:
        figures = (f"{cost.cpu_ms[part]:.1f}" for cost in costs.values())
        print(f"| CPU ms an audio minute, {part} |", " | ".join(figures), "|")
    print("| Peak memory, GB |", " | ".join(f"{it.peak_gb:.2f}" for it in costs.values()), "|")


if __name__ == "__main__":
    main()
