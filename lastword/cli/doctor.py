"""`lastword doctor`: what is wrong, and the fix."""

import typer

_COLOURS = {"ok": "green", "note": "yellow", "wrong": "red"}


def doctor() -> None:
    """Check the settings, the machine and the services."""
    from lastword.cli.stack.checks import examine

    wrong = False
    for finding in examine():
        verdict = typer.style(f"{finding.verdict:<5}", fg=_COLOURS[finding.verdict])
        typer.echo(f"{verdict}  {finding.subject:<11}  {finding.text}")
        wrong |= finding.verdict == "wrong"
    raise typer.Exit(int(wrong))
