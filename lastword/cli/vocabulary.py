"""`lastword vocabulary`, and the files that hold one."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from lastword.cli.errors import Problem
from lastword.cli.meetings import meeting_id, server
from lastword.cli.terminal import print_lines, printable, say
from lastword.gateway.exports import one_line

FILE_HELP = "Names and jargon to expect, separated by line breaks or commas."
MAX_FILE_BYTES = 512 * 1024

_TERM = re.compile(r' *"((?:[^"\r\n]|"")*)" *(?![^,;\t\r\n])|([^,;\t\r\n]+)')


def vocabulary(
    file: Annotated[
        Path | None, typer.Option("--set", metavar="FILE", readable=False, help=FILE_HELP)
    ] = None,
    meeting: Annotated[
        str | None,
        typer.Option(metavar="ID", parser=meeting_id, help="By default, the installation's."),
    ] = None,
) -> None:
    """Print or replace the names and jargon that the recogniser expects."""
    terms = read_terms(file) if file else None
    with server() as client:
        if terms is None:
            print_lines(map(_as_line, client.vocabulary(meeting)))
        else:
            client.set_vocabulary(meeting, terms)
            say(f"Terms in the vocabulary: {len(terms):,}.")


def read_terms(path: Path) -> list[str]:
    """A list as someone types it, or as a spreadsheet saves it."""
    from lastword.storage.vocabulary import tidy

    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"A vocabulary's file can have at most {MAX_FILE_BYTES:,} bytes.")
        text = content.decode(json.detect_encoding(content))  # UTF-8 or UTF-16, with any BOM.
        if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
            raise UnicodeError
        return tidy([bare or quoted.replace('""', '"') for quoted, bare in _TERM.findall(text)])
    except OSError as error:
        reason = f"{error.strerror}."
    except UnicodeError:
        reason = "Save it as plain text, in UTF-8."
    except ValueError as error:
        reason = str(error)
    raise Problem(printable(f"{path}: {reason}"))


def _as_line(term: str) -> str:
    """So that what is printed can be edited and set again."""
    term = one_line(term)
    return '"' + term.replace('"', '""') + '"' if re.search('[,;"]', term) else term
