"""Lastword beside its peers, as a Markdown table. docs/performance.md describes each row.

    python -m benchmarks FOLDER [--only ROW...]

FOLDER holds recordings. One with a reference beside it, with the suffix .stm, is also scored.
LASTWORD_* settings apply, but the model is Whisper base unless LASTWORD_WHISPER_MODEL is set.
"""

import argparse
import importlib
import os
import platform
from pathlib import Path

from benchmarks.table import print_table

# Each module's `rows(folder)` measures these rows.
MODULES = {
    "accuracy": (1, 2),
    "ending": (3, 8),
    "hour": (4,),
    "captions": (5,),
    "sustained": (6,),
    "pipeline": (7,),
    "length": (9,),
}
ROWS = sorted(number for numbers in MODULES.values() for number in numbers)


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", type=int, nargs="+", choices=ROWS, default=ROWS, metavar="ROW")
    parser.add_argument(
        "--pyannote-cpu-s", type=float, help="its time for row 4 in an earlier run, to save minutes"
    )
    args = parser.parse_args()
    if not args.folder.is_dir():
        parser.error(f"{args.folder} is not a folder")

    model = os.environ.setdefault("LASTWORD_WHISPER_MODEL", "openai/whisper-base")
    load = os.getloadavg()[0]
    print(f"{model} on {os.cpu_count()} {platform.machine()} cores, at a load of {load:.1f}\n")
    options = {"hour": {"stock_cpu_s": args.pyannote_cpu_s}}
    print_table(
        row
        for name, numbers in MODULES.items()
        if set(numbers) & set(args.only)
        for row in importlib.import_module(f"benchmarks.{name}").rows(
            args.folder, **options.get(name, {})
        )
    )


if __name__ == "__main__":
    main()
