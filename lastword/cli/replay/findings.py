"""What a replay has to say about a meeting or a message."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import Any


class Verdict(Enum):
    MEND = auto()
    LEAVE = auto()
    CANNOT = auto()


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
    old, new = (dict(_leaves(name, asdict(each), ignoring)) for each in (now, then))
    return [
        f"{path}: {old.get(path, '-')} -> {new.get(path, '-')}"
        for path in old | new
        if old.get(path) != new.get(path)
    ]


def listed(heading: str, lines: list[str]) -> str:
    return "\n    ".join([heading, *lines])


def _leaves(path: str, value: Any, ignoring: Collection[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and value and isinstance(value[0], Mapping):
        value = {item.get("id", number): item for number, item in enumerate(value)}
    if not isinstance(value, Mapping):
        yield path, value
        return
    for key, inner in value.items():
        if key not in ignoring:
            yield from _leaves(f"{path}.{key}", inner, ignoring)
