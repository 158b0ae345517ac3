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
    from lastword.gateway.models import Hit, TitleHit


def search(
    words: Annotated[list[str], typer.Argument(help="They must all be in one line.")],
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many lines to print.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Find titles and lines, and print a link to each. Exits with 1 if there is none."""
    with server() as client:
        found = client.search(" ".join(words), limit)
    hits: list[TitleHit | Hit] = [*found.titles, *found.hits]
    print_lines(json_text(hit) if as_json else _entry(hit, client.home) for hit in hits)
    if found.more:
        say("There are more: raise --limit, or add a word.")
    if not hits:
        say("No title or line has all of these words.")
        raise typer.Exit(1)


def _entry(hit: TitleHit | Hit, url: str) -> str:
    from lastword.gateway.models import TitleHit

    day, link = f"{hit.created_at.astimezone():%Y-%m-%d}", url + one_line(hit.path)
    if isinstance(hit, TitleHit):
        return f"{day}  {_highlighted(hit.title, hit.matches)}\n{link}\n"
    speaker = f"{one_line(hit.speaker_name)}: " if hit.speaker_name else ""
    line = f"[{position(hit.start_ms)}] {speaker}{_highlighted(hit.text, hit.matches)}"
    return f"{day}  {one_line(hit.title)}\n{line}\n{link}\n"


def _highlighted(text: str, matches: list[tuple[int, int]]) -> str:
    text = UNSAFE.sub(" ", text)  # One for one, so the positions hold.
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        for start, end in reversed(matches):
            text = text[:start] + typer.style(text[start:end], bold=True) + text[end:]
    return text
