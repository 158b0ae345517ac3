"""`lastword transcribe`: a recording goes in, and its transcript comes out on stdout."""

from __future__ import annotations

import stat
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from lastword.cli.errors import Problem
from lastword.gateway.exports import ExportFormat, one_line

if TYPE_CHECKING:
    from lastword.cli.client import Client
    from lastword.cli.stack import Address
    from lastword.gateway.models import Meeting
    from lastword.schemas.settings import Settings

TITLE_CHARS = 200
ERASE_PATIENCE_S = 5
WITHOUT_MINUTES = (ExportFormat.SRT, ExportFormat.VTT)

_FILE_HELP = "Any audio or video file."
_LANGUAGE_HELP = "A code such as en or ko. By default it is detected from the speech."


def transcribe(
    # readable=False leaves the check to us: Typer's own complaint takes five lines.
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help=_FILE_HELP)],
    language: Annotated[str | None, typer.Option(help=_LANGUAGE_HELP)] = None,
    format: Annotated[ExportFormat, typer.Option(help="What to print.")] = ExportFormat.TXT,
) -> None:
    """Print a recording's transcript.

    Uses the server at LASTWORD_URL, else the one that `lastword up` runs, else starts one.
    """
    from lastword.cli.stack.signals import stop_signals_interrupt
    from lastword.schemas.languages import parse_language
    from lastword.schemas.settings import Settings

    settings = Settings()
    try:
        language = parse_language(language or "")
    except ValueError as error:
        raise Problem(f"{error}.") from None
    with stop_signals_interrupt(), _checked_recording(file, settings) as recording:
        Job(settings, recording, _printable(file.stem), language, format).run()


@dataclass
class Job:
    settings: Settings
    recording: BinaryIO
    title: str
    language: str | None
    format: ExportFormat
    _own_stack: bool = False
    _erased_id: str | None = None
    _said: set[str] = field(default_factory=set)

    def run(self) -> None:
        with ExitStack() as cleanup:
            client = cleanup.enter_context(self._connect(cleanup))
            meeting = self._transcribe(client)
            self._deliver(client, meeting)
        if meeting.state == "failed" or any(n.code == "upload_too_long" for n in meeting.notices):
            raise typer.Exit(1)  # A notice has said why.

    def _connect(self, cleanup: ExitStack) -> Client:
        from lastword.cli.client import Client
        from lastword.cli.stack import running_stack

        if self.settings.url:
            token = self.settings.token and self.settings.token.get_secret_value()
            return Client(self.settings.url, token or None, on_wait=self._say_waiting)
        with ExitStack() as turn:
            turn.enter_context(_turn_at_data_folder(self.settings.data_dir))
            if not (address := running_stack(self.settings)):
                cleanup.enter_context(turn.pop_all())
                cleanup.callback(self._purge_erased_audio)
                self._own_stack = True
                address = cleanup.enter_context(_stack_for_a_job(self.settings))
        return Client(address.url, address.token, local=True, on_wait=self._say_waiting)

    def _transcribe(self, client: Client) -> Meeting:
        title = self.title.strip()[:TITLE_CHARS] or "Recording"
        meeting, uploaded = client.create_meeting(title, self.language), False
        try:
            with _stage("Uploading") as show:
                client.upload(meeting.id, self.recording, show)
            uploaded = True
            return self._follow(client, meeting.id)
        except BaseException:
            if uploaded and not self._own_stack:
                self._say(f"The meeting is at {client.url}/meetings/{meeting.id}")
            else:
                self._abandon(client, meeting.id, uploaded)
            raise

    def _follow(self, client: Client, meeting_id: str) -> Meeting:
        with _stage("Transcribing") as show:
            for meeting in client.follow(
                meeting_id, for_minutes=self.format not in WITHOUT_MINUTES
            ):
                show(meeting.progress.settled, meeting.progress.windows)
                for notice in meeting.notices:
                    self._say(notice.message)
        return meeting

    def _deliver(self, client: Client, meeting: Meeting) -> None:
        _print(client.export(meeting.id, self.format))
        if meeting.state in ("diarizing", "summarizing") and self.format not in WITHOUT_MINUTES:
            self._say("The transcript is complete, but its minutes are missing.")

    def _abandon(self, client: Client, meeting_id: str, uploaded: bool) -> None:
        """Leaves no audio behind, but prints a complete transcript before anything is erased."""
        client.patience_s = ERASE_PATIENCE_S
        try:
            if uploaded and (meeting := client.meeting(meeting_id)).transcript_complete:
                self._deliver(client, meeting)
                if meeting.audio == "deleted":
                    return
            client.erase(meeting_id)
            self._erased_id = meeting_id
        except Problem:
            self._say(f"Meeting {meeting_id} could not be erased, and may still hold audio.")

    def _purge_erased_audio(self) -> None:
        """The job's stack has stopped, perhaps before its deleter got to this meeting."""
        from lastword.storage.objects import open_store

        if self._erased_id:
            open_store(self.settings).purge(f"{self._erased_id}/")

    def _say_waiting(self, reason: str) -> None:
        self._say(f"{reason} Trying again.")

    def _say(self, message: str) -> None:
        from lastword.cli.stack.progress import console

        if message not in self._said:
            self._said.add(message)
            console.print(f"lastword: {one_line(message)}")


@contextmanager
def _checked_recording(path: Path, settings: Settings) -> Iterator[BinaryIO]:
    """Refuses a bad file at once, rather than after a stack's start or a long upload."""
    from lastword.audio import BadAudio, check_upload

    with ExitStack() as cleanup:
        try:
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                raise BadAudio("This is a folder. Name a recording inside it.")
            if not stat.S_ISREG(status.st_mode):
                raise BadAudio("This is a pipe or a device. Save the recording to a file first.")
            if status.st_size > settings.max_upload_bytes:
                raise BadAudio(
                    f"The file has {status.st_size:,} bytes, and the limit is "
                    f"{settings.max_upload_bytes:,} (LASTWORD_MAX_UPLOAD_BYTES)."
                )
            recording = cleanup.enter_context(path.open("rb"))
            check_upload(recording, round(settings.max_meeting_s * 1000))
        except OSError as error:
            raise Problem(f"{_printable(str(path))}: {error.strerror}.") from None
        except BadAudio as error:
            raise Problem(f"{_printable(str(path))}: {error}") from None
        yield recording


@contextmanager
def _stack_for_a_job(settings: Settings) -> Iterator[Address]:
    from lastword.cli.stack import Stack
    from lastword.processors.speech.models import fetch_model

    fetch_model(settings)
    with ExitStack() as running:
        with _stage("Starting"):
            stack = running.enter_context(Stack(settings))
            stack.wait_until_ready()
        try:
            yield stack.address
        finally:
            with _stage("Stopping"):
                running.close()


@contextmanager
def _turn_at_data_folder(data_dir: Path) -> Iterator[None]:
    """Jobs take turns, because one that borrowed another's stack would see it stop midway."""
    from filelock import FileLock, Timeout

    lock = FileLock(data_dir / "transcribe.lock")
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            with _stage("Waiting for another job"):
                lock.acquire()
    except OSError as error:
        raise Problem(f"Cannot use {data_dir} ({error.strerror}): set LASTWORD_DATA_DIR.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _stage(name: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar, on a terminal only. Yields a function that takes the work done and in all."""
    from rich import progress

    from lastword.cli.stack.progress import console

    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    quiet = not sys.stderr.isatty()
    with progress.Progress(name, *columns, console=console, transient=True, disable=quiet) as bar:
        task = bar.add_task(name, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def _print(transcript: bytes) -> None:
    try:
        sys.stdout.buffer.write(transcript)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # As with `| head`: Typer exits without a word.
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try to flush it again at exit, and complain.
        raise Problem(f"Cannot write the transcript: {error.strerror}.") from None


def _printable(name: str) -> str:
    """A file name may hold line breaks and stray bytes, and on macOS Korean comes decomposed."""
    return "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", name))
