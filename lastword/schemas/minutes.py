"""Minutes as they are stored. They are words, so they live in PostgreSQL and never in Kafka."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

# Text names a speaker as `{SPEAKER_01}`, so that a rename needs no new minutes.
SPEAKER_REFERENCE = re.compile(r"\{(SPEAKER_\d+)\}")


class Source(StrEnum):
    EXTRACTS = "extracts"  # Picked from the transcript, word for word.
    MODEL = "model"


@dataclass(frozen=True)
class Item:
    text: str
    evidence: list[str]  # Segment ids.
    owner: str | None = None  # Of an action: a speaker reference, or a name that was spoken.
    due: str | None = None  # Of an action, as it was said: "by Friday".


@dataclass(frozen=True)
class Minutes:
    source: Source
    language: str
    summary: list[Item] = field(default_factory=list)
    decisions: list[Item] = field(default_factory=list)
    actions: list[Item] = field(default_factory=list)


class Section(StrEnum):
    SUMMARY = "summary"
    DECISIONS = "decisions"
    ACTIONS = "actions"
