"""JSON, plain text and Markdown."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from lastword.gateway.exports.outline import (
    UNSAFE,
    minutes,
    name,
    notes,
    one_line,
    spoken,
    timeline,
    unheard,
)

if TYPE_CHECKING:
    from pydantic import BaseModel

    from lastword.gateway.models import Export, Segment


def as_json(export: Export) -> str:
    return json_text(export, indent=2) + "\n"


def json_text(model: BaseModel, indent: int | None = None) -> str:
    """JSON itself escapes only the lowest control characters, and terminals obey others too."""
    text = model.model_dump_json(indent=indent)
    return UNSAFE.sub(lambda it: it[0] if it[0] == "\n" else f"\\u{ord(it[0]):04x}", text)


def as_txt(export: Export) -> str:
    lines = timeline(export, lambda segment: spoken(export, segment), unheard)
    return blocks(
        one_line(export.title),
        "\n".join(notes(export)),
        *("\n".join([head, *(f"- {item}" for item in items)]) for head, items in minutes(export)),
        "Transcript" if export.minutes else "",
        "\n".join(f"[{start}] {text}" for start, text in lines),
    )


def as_md(export: Export) -> str:
    def paragraph(segment: Segment) -> str:
        speaker = markdown_text(name(export, segment))
        return f"{speaker and f'**{speaker}:** '}{markdown_text(segment.text)}"

    def bullet(item: str) -> str:
        # At the start of a line or a list item, Markdown has a second set of rules.
        return "- " + re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", markdown_text(item))

    paragraphs = timeline(export, paragraph, lambda gap: f"*{unheard(gap)}*")
    return blocks(
        f"# {markdown_text(export.title)}",
        *(f"> {markdown_text(note)}" for note in notes(export)),
        *("\n".join([f"## {head}\n", *map(bullet, items)]) for head, items in minutes(export)),
        "## Transcript" if export.minutes else "",
        *(f"`{start}` {text}" for start, text in paragraphs),
    )


def blocks(*texts: str) -> str:
    return "\n\n".join(filter(None, texts)) + "\n"


def markdown_text(text: str) -> str:
    # An underscore between two letters or digits, as in SPEAKER_00, means nothing to Markdown.
    return re.sub(r"[\\`*\[\]<>&#~|$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
