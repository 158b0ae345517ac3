"""The `lastword` command. Commands import what they need when they run, so that help is quick."""

import logging
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lastword.cli.doctor import doctor
from lastword.cli.errors import Problem
from lastword.cli.meetings import erase, export, list_meetings, replace, show
from lastword.cli.replay import replay
from lastword.cli.run import run
from lastword.cli.search import search
from lastword.cli.setup import setup
from lastword.cli.transcribe import transcribe
from lastword.cli.up import up
from lastword.cli.vocabulary import vocabulary


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        # Libraries' warnings about each retry would bury the one line. Only `run` keeps a log.
        logging.lastResort = logging.NullHandler()
        try:
            return super().invoke(ctx)
        except Exception as error:
            if (line := _explain(error)) is None:
                raise
            typer.echo(f"lastword: {line}", err=True)
            raise typer.Exit(1) from None


def _explain(error: Exception) -> str | None:
    """One line for an error that the user can put right. Any other is a bug, with a traceback."""
    from lastword.cli.settings_errors import settings_problems
    from lastword.processors.speech.models import ModelError
    from lastword.schemas.codec import NewerSchema
    from lastword.storage.errors import Unavailable

    if isinstance(error, Problem | ModelError | NewerSchema | Unavailable):
        return str(error)
    return " ".join(settings_problems(error)) or None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_show_locals=False,  # Locals hold tokens and words.
)
app.command()(up)
app.command()(transcribe)
app.command("list")(list_meetings)
for command in (show, search, export, replace, erase, vocabulary):
    app.command()(command)
app.command()(doctor)
app.command()(setup)
app.command()(run)
app.add_typer(replay)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"lastword {version('lastword')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A meeting recorder that never loses the last word and never keeps the audio."""
