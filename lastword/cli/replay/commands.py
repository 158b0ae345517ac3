"""The sub-commands and their options. Each changes nothing without `--apply`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from lastword.cli.errors import Problem

if TYPE_CHECKING:
    from lastword.cli.replay.findings import Finding
    from lastword.cli.replay.log import Start

replay = typer.Typer(
    name="replay",
    no_args_is_help=True,
    help="Read the log again: show a meeting, or mend what differs from it.",
)

MeetingOption = Annotated[str | None, typer.Option(metavar="ID", help="Only this meeting.")]
Apply = Annotated[bool, typer.Option("--apply", help="Do it, rather than list what would be done.")]
CallModel = Annotated[
    bool, typer.Option("--call-model", help="Also send minutes jobs, which may cost money.")
]
Offset = Annotated[
    str | None,
    typer.Option(metavar="[PARTITION:]N", help="Start here, in one partition or in each."),
]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="Start at a time such as 2027-01-04T09:30, local by default."
    ),
]


@replay.command()
def show(
    meeting: Annotated[str, typer.Argument(metavar="ID")],
    everything: Annotated[
        bool, typer.Option("--all", help="List each chunk, heartbeat and tick.")
    ] = False,
) -> None:
    """Print a meeting's events, and what was decided on each."""
    from lastword.cli.replay.servers import open_log
    from lastword.cli.replay.timeline import timeline

    with open_log() as log:
        for line in timeline(log, meeting, fold=not everything):
            typer.echo(line)


@replay.command()
def rebuild(meeting: MeetingOption = None, apply: Apply = False) -> None:
    """Rebuild the table and the status rows from the events. Lastword may be running."""
    from lastword.cli.replay.log import Start
    from lastword.cli.replay.rebuild import Rebuild
    from lastword.cli.replay.servers import open_log

    with open_log() as log:
        _report(Rebuild(log, apply).run(meeting, Start()), apply)


@replay.command("reprocess")
def reprocess_topic(
    topic: Annotated[str, typer.Argument(help="meeting-events, meeting-status or a job's topic.")],
    offset: Offset = None,
    since: Since = None,
    meeting: MeetingOption = None,
    apply: Apply = False,
    call_model: CallModel = False,
) -> None:
    """Go through a topic again, and list or do whatever its messages have left undone."""
    from lastword.cli.replay.reprocess import named_topic, reprocess
    from lastword.cli.replay.sender import Sender
    from lastword.cli.replay.servers import open_log

    source, start = named_topic(topic), _start(offset, since)
    with open_log() as log:
        _report(reprocess(Sender(log, meeting, apply, call_model), source, start), apply)


@replay.command()
def dead_letters(
    since: Since = None,
    meeting: MeetingOption = None,
    apply: Apply = False,
    call_model: CallModel = False,
) -> None:
    """List the dead letters, and send again those that can still be done."""
    reprocess_topic("dead-letters", None, since, meeting, apply, call_model)


def _start(offset: str | None, since: str | None) -> Start:
    from lastword.cli.replay.log import Start

    if offset is not None and since is not None:
        raise Problem("Give --offset or --since, not both.")
    if since is not None:
        try:
            return Start(at_ms=max(0, round(datetime.fromisoformat(since).timestamp() * 1000)))
        except (ValueError, OverflowError):
            raise Problem("--since takes a time such as 2027-01-04T09:30.") from None
    if offset is not None:
        *partition, number = parts = offset.split(":", 1)
        if not all(part.isdecimal() for part in parts):
            raise Problem("--offset takes a number, or a partition and a number such as 2:1500.")
        return Start(partition=int(partition[0]) if partition else None, offset=int(number))
    return Start()


def _report(findings: Iterable[Finding], apply: bool) -> None:
    from collections import Counter

    from lastword.cli.replay.findings import Verdict

    counts: Counter[Verdict] = Counter()
    for finding in findings:
        counts[finding.verdict] += 1
        if finding.text:
            typer.echo(f"{finding.subject}: {finding.text}")
    mended, stuck = counts[Verdict.MEND], counts[Verdict.CANNOT]
    typer.echo(
        f"{mended} {'applied' if apply else 'to apply'}, {counts[Verdict.LEAVE]} left as they are, "
        f"{stuck} cannot be done."
    )
    if mended and not apply:
        typer.echo("This was a dry run: add --apply to do it.")
    if stuck:
        raise typer.Exit(1)
