"""One line of what `lastword doctor` says."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "wrong"]
    subject: str
    text: str


Findings = Iterator[Finding]
