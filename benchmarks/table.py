"""The table that `make bench` prints, a row at a time."""

from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    lastword: str
    beside: str
    ratio: str
    target: str
    notes: str = ""
    """Error rates and peak memory."""


def print_table(rows):
    print("| Measure | Lastword | Beside | Ratio | Target | Notes |\n|---|---|---|---|---|---|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def fraction(part, whole):
    """As the targets are put: 1/5, or 1.3 if the part is not much smaller."""
    return f"1/{whole / part:.1f}" if part < whole / 2 else f"{part / whole:.2f}"
