"""`lastword transcribe`: recordings go in, and their transcripts come out."""

from pathlib import Path
from typing import Annotated

import typer

from lastword.cli.errors import Problem
from lastword.cli.meetings import Overwrite
from lastword.cli.vocabulary import FILE_HELP, read_terms
from lastword.gateway.exports import ExportFormat

_PATHS_HELP = "Audio or video files, or folders of them."
_LANGUAGE_HELP = "A code such as en or ko. By default it is detected from the speech."
_OUTPUT_HELP = "Write the transcripts here, each named after its recording."


def transcribe(
    # readable=False leaves the check to us: Typer's own complaint takes five lines.
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE...", readable=False, help=_PATHS_HELP)
    ],
    language: Annotated[str | None, typer.Option(help=_LANGUAGE_HELP)] = None,
    format: Annotated[ExportFormat, typer.Option(help="What to write.")] = ExportFormat.TXT,
    vocabulary: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help=FILE_HELP)
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help=_OUTPUT_HELP)
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Print a recording's transcript. Of several, write each beside its recording.

    Uses the server at LASTWORD_URL, else the one that `lastword up` runs, else starts one.
    """
    from lastword.cli.transcribe.batch import print_one, write_each
    from lastword.cli.transcribe.job import Order
    from lastword.cli.transcribe.recordings import is_folder
    from lastword.schemas.languages import parse_language
    from lastword.schemas.settings import Settings

    settings = Settings()
    try:
        language = parse_language(language or "")
    except ValueError as error:
        raise Problem(f"{error}.") from None
    order = Order(language, read_terms(vocabulary) if vocabulary else [], format)
    if output or len(paths) > 1 or is_folder(paths[0]):
        succeeded = write_each(settings, paths, order, output, overwrite)
    else:
        succeeded = print_one(settings, paths[0], order)
    if not succeeded:
        raise typer.Exit(1)  # Why has been said.
