"""One recording to stdout, or several to files. Each returns whether all went well."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from lastword.cli.client import ServerProblem
from lastword.cli.connection import Connection, connect
from lastword.cli.errors import Problem
from lastword.cli.output import Output
from lastword.cli.terminal import check_fit_to_print, print_bytes, print_lines, printable, say
from lastword.cli.transcribe.job import Job, Order
from lastword.cli.transcribe.names import transcript_paths
from lastword.cli.transcribe.recordings import checked, is_folder, recordings_in
from lastword.schemas.settings import Settings


def print_one(settings: Settings, path: Path, order: Order) -> bool:
    check_fit_to_print(order.format)
    with checked(path, settings) as recording, connect(settings, to_transcribe=True) as connection:
        return Job(connection, order, path, print_bytes).run(recording)


def write_each(
    settings: Settings, named: list[Path], order: Order, folder: Path | None, overwrite: bool
) -> bool:
    """One after the other, so that the server holds one recording at a time."""
    targets = transcript_paths(_places(settings, named, folder), f".{order.format}")
    with ExitStack() as cleanup:

        @cache  # No stack is started until a file needs one.
        def connection() -> Connection:
            return cleanup.enter_context(connect(settings, to_transcribe=True))

        done = sum(
            _write_one(settings, connection, order, path, Output(target, overwrite))
            for path, target in targets.items()
        )
    if len(targets) > max(done, 1):
        say(f"{done} of {len(targets)} were transcribed.")
    return done == len(targets)


def _places(settings: Settings, named: list[Path], folder: Path | None) -> dict[Path, Path]:
    """Each recording, once, and the folder for its transcript. Subfolders are mirrored."""
    places: dict[str, tuple[Path, Path]] = {}
    for each in named:
        paths = recordings_in(each, settings) if is_folder(each) else []
        for path in paths or [each]:
            within = path.relative_to(each).parent
            place = folder / within if folder else path.parent
            places.setdefault(os.path.realpath(path), (path, place))
    return dict(places.values())


def _write_one(
    settings: Settings,
    connection: Callable[[], Connection],
    order: Order,
    path: Path,
    output: Output,
) -> bool:
    def write(content: bytes) -> None:
        output.write(content)
        print_lines([printable(output.path)])

    prefix = f"{printable(path)}: "
    with ExitStack() as cleanup:
        try:
            recording = cleanup.enter_context(checked(path, settings))
            with suppress(OSError):  # The check says so.
                output.path.parent.mkdir(parents=True, exist_ok=True)
            output.check()
        except Problem as problem:
            say(str(problem))
            return False
        job = Job(connection(), order, path, write, prefix)
        try:
            return job.run(recording)
        except ServerProblem:
            raise  # The rest would fare no better.
        except Problem as problem:
            say(f"{prefix}{problem}")
            return False
