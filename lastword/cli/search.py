"""`lastword search`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from lastword.cli.meetings import AsJson, server
from lastword.cli.terminal import print_lines, say
from lastword.gateway.exports import one_line
from lastword.gateway.exports.outline import UNSAFE, position
from lastword.gateway.exports.text import json_text

if TYPE_CHECKING:
    from lastword.gateway.models import Hit


def search(
    words: Annotated[list[str], typer.Argument(help="They must all be in one line.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many lines to print.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Find lines in your meetings, and print a link to each. Exits with 1 if there is none."""
    with server() as client:
        hits = client.search(" ".join(words), limit + 1)
    print_lines(json_text(hit) if as_json else _entry(hit, client.url) for hit in hits[:limit])
    if len(hits) > limit:
        say("There are more: raise --limit, or add a word.")
    if not hits:
        say("No line has all of these words.")
        raise typer.Exit(1)


def _entry(hit: Hit, url: str) -> str:
    where = f"{hit.created_at.astimezone():%Y-%m-%d}  {one_line(hit.title)}"
    speaker = f"{one_line(hit.speaker_name)}: " if hit.speaker_name else ""
    line = f"[{position(hit.start_ms)}] {speaker}{_highlighted(hit)}"
    return f"{where}\n{line}\n{url}{one_line(hit.path)}\n"


def _highlighted(hit: Hit) -> str:
    text = UNSAFE.sub(" ", hit.text)  # One for one, so the positions hold.
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        for start, end in reversed(hit.matches):
            text = text[:start] + typer.style(text[start:end], bold=True) + text[end:]
    return text
