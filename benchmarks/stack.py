"""The local stack's start, idle cost and memory, through the commands that users run.

    python -m benchmarks.stack [RECORDING...]

LASTWORD_* settings apply, except that the data folder is a new one. Each recording gets a freshly
started stack. Memory is the sum of the processes' proportional set sizes, so it needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

LASTWORD = [sys.executable, "-m", "lastword"]
SETTLE_S = 45
IDLE_S = 60


@contextmanager
def up() -> Iterator[tuple[psutil.Process, float]]:
    """The running stack, and how long it took to print its link."""
    started = time.monotonic()
    with subprocess.Popen([*LASTWORD, "up", "--port=0"], stdout=subprocess.PIPE) as process:
        try:
            if not (process.stdout and process.stdout.readline()):
                raise SystemExit("The stack did not start.")
            yield psutil.Process(process.pid), time.monotonic() - started
        finally:
            process.terminate()


def usage(*roots: psutil.Process) -> tuple[float, float]:
    """The CPU seconds so far, and the gigabytes now, of these processes and their children."""
    cpu_s = memory_gb = 0.0
    for root in roots:
        with suppress(psutil.NoSuchProcess):
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    cpu_s += sum(process.cpu_times()[:4])
                    memory_gb += process.memory_full_info().pss / 1e9
    return cpu_s, memory_gb


def measure_idle() -> None:
    with up() as (stack, ready_s):
        time.sleep(SETTLE_S)
        before_s, _ = usage(stack)
        time.sleep(IDLE_S)
        after_s, memory_gb = usage(stack)
    print(f"Warm start: {ready_s:.1f} s")
    print(f"Idle: {100 * (after_s - before_s) / IDLE_S:.1f}% of a core, {memory_gb:.2f} GB")


def measure_transcribing(recording: Path) -> None:
    with up() as (stack, _):
        started, peak_gb = time.monotonic(), 0.0
        job = psutil.Popen([*LASTWORD, "transcribe", recording], stdout=subprocess.DEVNULL)
        while job.poll() is None:
            peak_gb = max(peak_gb, usage(stack, job)[1])
            time.sleep(1)
        if job.returncode:
            raise SystemExit(f"{recording} was not transcribed.")
        print(f"{recording.name}: {time.monotonic() - started:.0f} s, peak {peak_gb:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="*")
    parser.add_argument("--no-idle", action="store_true")
    arguments = parser.parse_args()
    os.environ.pop("LASTWORD_URL", None)
    with tempfile.TemporaryDirectory() as os.environ["LASTWORD_DATA_DIR"]:
        with up() as (_, ready_s):
            print(f"First start: {ready_s:.1f} s")
        if not arguments.no_idle:
            measure_idle()
        for recording in arguments.recordings:
            measure_transcribing(recording)


if __name__ == "__main__":
    main()
