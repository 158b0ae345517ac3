"""`lastword list`, `show`, `export`, `replace` and `erase`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lastword.cli.errors import Problem
from lastword.cli.output import Output
from lastword.cli.terminal import check_fit_to_print, print_bytes, print_lines, say
from lastword.gateway.exports import ExportFormat, one_line
from lastword.gateway.exports.outline import position
from lastword.gateway.exports.text import json_text

if TYPE_CHECKING:
    from lastword.cli.client import Client
    from lastword.gateway.models import MeetingSummary


def meeting_id(text: str) -> str:
    if not (found := re.fullmatch(r"(?:.*/meetings/)?([A-Za-z0-9-]+)(?:[#?].*)?", text.strip())):
        raise typer.BadParameter("Give an id from `lastword list`, or a meeting's link.")
    return found[1]


MeetingId = Annotated[
    str, typer.Argument(metavar="ID", parser=meeting_id, help="A meeting's id or link.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
Zone = Annotated[str, typer.Option(help="The time zone of clock times, such as Asia/Seoul.")]


@contextmanager
def server() -> Iterator[Client]:
    from lastword.cli.connection import connect
    from lastword.schemas.settings import Settings

    with connect(Settings()) as connection:
        yield connection.client


def list_meetings(
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List your meetings, newest first."""
    with server() as client:
        meetings = client.meetings(limit + 1)
    print_lines(map(json_text if as_json else _row, meetings[:limit]))
    if len(meetings) > limit:
        say("There are more: raise --limit.")


def show(meeting: MeetingId, tz: Zone = "UTC") -> None:
    """Print a meeting's state, minutes and transcript."""
    with server() as client:
        it = client.meeting(meeting)
        text = client.export(meeting, ExportFormat.TXT, tz)
        print_lines([client.link(meeting), f"State: {it.state}. Audio: {it.audio}.", ""])
        print_bytes(text)


def export(
    meeting: MeetingId,
    format: Annotated[
        ExportFormat | None, typer.Option(help="By default, that of the file's name, or txt.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, stdout.")
    ] = None,
    overwrite: Overwrite = False,
    tz: Zone = "UTC",
) -> None:
    """Export a meeting."""
    by_suffix = {f".{each}": each for each in ExportFormat}
    format = format or by_suffix.get(output.suffix.lower() if output else "", ExportFormat.TXT)
    if file := output and Output(output, overwrite):
        file.check()
    else:
        check_fit_to_print(format)
    with server() as client:
        (file.write if file else print_bytes)(client.export(meeting, format, tz))


def replace(
    meeting: MeetingId,
    find: Annotated[str, typer.Argument(help="The text as it stands. It is no pattern.")],
    replacement: str,
    ignore_case: Annotated[bool, typer.Option("--ignore-case")] = False,
    whole_words: Annotated[bool, typer.Option("--whole-words")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
) -> None:
    """Find and replace across a meeting's transcript."""
    how = {"match_case": not ignore_case, "whole_words": whole_words, "dry_run": dry_run}
    with server() as client:
        done = client.replace(meeting, find, replacement, **how)
    verb = "Would replace" if dry_run else "Replaced"
    print_lines([f"{verb}: {done.count:,}. Lines: {len(done.segment_ids):,}."])


def erase(
    meetings: Annotated[
        list[str], typer.Argument(metavar="ID...", parser=meeting_id, help="Ids or links.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase meetings for good, with their words and any audio."""
    if not (yes or sys.stdin.isatty()):
        raise Problem("Erasing cannot be undone, and there is nobody to ask: give --yes.")
    with server() as client:
        for each in [client.meeting(each) for each in dict.fromkeys(meetings)]:
            if yes or typer.confirm(f'Erase "{one_line(each.title)}" for good?', err=True):
                client.erase(each.id)
                say(f"Erased {each.id}.")


def _row(meeting: MeetingSummary) -> str:
    began = f"{meeting.created_at.astimezone():%Y-%m-%d %H:%M}"
    length, state = position(meeting.duration_ms), f"{meeting.state:17}"
    return "  ".join([one_line(meeting.id), began, length, state, one_line(meeting.title)])
