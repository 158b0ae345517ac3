"""What commands show. Results go to stdout, and all else to stderr."""

import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lastword.cli.errors import Problem
from lastword.gateway.exports import ExportFormat, one_line


def say(message: str) -> None:
    from lastword.cli.stack.progress import console

    console.print(f"lastword: {one_line(message)}")


def printable(name: str | Path) -> str:
    """A file name may hold line breaks and stray bytes, and on macOS Korean comes decomposed."""
    return "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", str(name)))


@contextmanager
def stage(name: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar, on a terminal only. Yields a function that takes the work done and in all."""
    from rich import progress

    from lastword.cli.stack.progress import console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    quiet = not sys.stderr.isatty()
    with progress.Progress(label, *columns, console=console, transient=True, disable=quiet) as bar:
        task = bar.add_task(name, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def check_fit_to_print(format: ExportFormat) -> None:
    if format == ExportFormat.DOCX and sys.stdout.isatty():
        raise Problem("A terminal cannot show a Word document: give --output, or redirect it.")


def print_lines(lines: Iterable[str]) -> None:
    print_bytes("".join(f"{line}\n" for line in lines).encode(), "the result")


def print_bytes(content: bytes, what: str = "the transcript") -> None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # As with `| head`: Typer exits without a word.
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try to flush it again at exit, and complain.
        raise Problem(f"Cannot write {what}: {error.strerror}.") from None
