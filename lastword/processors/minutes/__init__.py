"""Turns a transcript into minutes: by a chat model if one is configured, else by extraction."""

from collections import Counter
from collections.abc import Callable, Sequence

from lastword.processors.minutes.extracts import extract_minutes
from lastword.processors.minutes.terms import (
    BadAnswer,
    EmptyAnswer,
    Line,
    Memo,
    ModelFailure,
    ModelUnreachable,
    OutOfQuota,
)
from lastword.schemas.minutes import Minutes
from lastword.schemas.settings import Settings

__all__ = [
    "BadAnswer",
    "EmptyAnswer",
    "Line",
    "Memo",
    "ModelFailure",
    "ModelUnreachable",
    "OutOfQuota",
    "write_minutes",
]


def write_minutes(
    settings: Settings,
    lines: Sequence[Line],
    *,
    language: str | None,
    instructions: str | None,
    memo: Memo,
    progress: Callable[[], None],
) -> Minutes:
    """Minutes of at least one line, or a `ModelFailure`. Blocks, so call it outside an event loop.

    Extracts are the words as spoken, so `language` and `instructions` do not apply to them.
    """
    if settings.llm_url is None:
        return extract_minutes(lines, _main_language(lines))

    # The openai library takes a second to import.
    from lastword.processors.minutes.model.chat import connect
    from lastword.processors.minutes.model.prompts import Brief
    from lastword.processors.minutes.model.writer import Writer

    brief = Brief(language or _main_language(lines), instructions)
    with connect(settings, progress) as chat:
        return Writer(lines, brief, chat, memo).write()


def _main_language(lines: Sequence[Line]) -> str:
    spoken: Counter[str] = Counter()
    for line in lines:
        # In bytes, because a Korean syllable says as much as two or three letters.
        spoken[line.language] += len(line.text.encode())
    return spoken.most_common(1)[0][0]
