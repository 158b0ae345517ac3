"""What a replay has to say about a meeting or a message."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import Any


class Verdict(Enum):
    MEND = auto()
    LEAVE = auto()
    CANNOT = auto()


Outcome = tuple[Verdict, str]


@dataclass(frozen=True)
class Finding:
    """One with no text is only counted."""

    subject: str
    verdict: Verdict
    text: str = ""


def differences(name: str, now: Any, then: Any, ignoring: Collection[str]) -> list[str]:
    """How one dataclass, which may be missing, differs from the one that would replace it."""
    if now is None:
        return [f"the {name} is missing"]
    return list(_compare(name, asdict(now), asdict(then), ignoring))


def listed(heading: str, lines: list[str]) -> str:
    return "\n    ".join([heading, *lines])


def _compare(path: str, old: Any, new: Any, ignoring: Collection[str]) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old, list) and isinstance(new, list) and isinstance((old + new)[0], dict):
        old, new = ({each.get("id", n): each for n, each in enumerate(it)} for it in (old, new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield f"{path}: {old} -> {new}"
        return
    for key in old | new:
        if key not in old or key not in new:
            yield f"{path}.{key}: {'added' if key in new else 'removed'}"
        elif key not in ignoring:
            yield from _compare(f"{path}.{key}", old[key], new[key], ignoring)
