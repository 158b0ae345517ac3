"""One recording's way to the server, and its transcript's way back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from lastword.cli.connection import Connection
from lastword.cli.errors import Problem
from lastword.cli.terminal import printable, say, stage
from lastword.gateway.exports import ExportFormat
from lastword.gateway.models import Meeting

TITLE_CHARS = 200
ERASE_PATIENCE_S = 5
WITHOUT_MINUTES = (ExportFormat.SRT, ExportFormat.VTT)


@dataclass(frozen=True)
class Order:
    """What is asked for, of every recording."""

    language: str | None
    vocabulary: list[str]
    format: ExportFormat


@dataclass
class Job:
    """`prefix` begins each message, to tell it from those about other recordings."""

    connection: Connection
    order: Order
    path: Path
    write: Callable[[bytes], None]
    prefix: str = ""
    _said: set[str] = field(default_factory=set)

    def run(self, recording: BinaryIO) -> bool:
        """Whether all of it was transcribed. If not, a notice has said why."""
        meeting = self._transcribe(recording)
        try:
            self._deliver(meeting)
        except Problem:
            if self.prefix:
                self._say(f"The meeting is at {self.connection.client.link(meeting.id)}")
            raise
        cut_short = any(notice.code == "upload_too_long" for notice in meeting.notices)
        return not (meeting.state == "failed" or cut_short)

    def _transcribe(self, recording: BinaryIO) -> Meeting:
        client = self.connection.client
        title = printable(self.path.stem).strip()[:TITLE_CHARS] or "Recording"
        meeting = client.create_meeting(title, self.order.language, self.order.vocabulary)
        uploaded = False
        try:
            with stage(f"{self.prefix}Uploading") as show:
                client.upload(meeting.id, recording, show)
            uploaded = True
            return self._follow(meeting.id)
        except BaseException:
            if uploaded and not self.connection.own_stack:
                self._say(f"The meeting is at {client.link(meeting.id)}")
            else:
                with client.patience(ERASE_PATIENCE_S):
                    self._abandon(meeting.id, uploaded)
            raise

    def _follow(self, meeting_id: str) -> Meeting:
        with stage(f"{self.prefix}Transcribing") as show:
            for meeting in self.connection.client.follow(meeting_id, for_minutes=self._has_minutes):
                show(meeting.progress.settled, meeting.progress.windows)
                for notice in meeting.notices:
                    self._say(notice.message)
        return meeting

    def _deliver(self, meeting: Meeting) -> None:
        self.write(self.connection.client.export(meeting.id, self.order.format))
        if meeting.state in ("diarizing", "summarizing") and self._has_minutes:
            self._say("The transcript is complete, but its minutes are missing.")

    def _abandon(self, meeting_id: str, uploaded: bool) -> None:
        """Leaves no audio behind, but delivers a complete transcript before anything is erased."""
        client = self.connection.client
        try:
            if uploaded and (meeting := client.meeting(meeting_id)).transcript_complete:
                self._deliver(meeting)
                if meeting.audio == "deleted":
                    return
            client.erase(meeting_id)
            self.connection.erased.append(meeting_id)
        except Problem:
            self._say(f"Meeting {meeting_id} could not be erased, and may still hold audio.")

    @property
    def _has_minutes(self) -> bool:
        return self.order.format not in WITHOUT_MINUTES

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(self.prefix + message)
