"""What the API answers with. Every position is in milliseconds on the meeting's timeline."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from lastword.schemas.vocabulary import GapCause, State


class Run(BaseModel):
    """One unbroken recording."""

    run: int
    offset_ms: int = Field(description="The sum of the earlier runs' audio lengths.")
    duration_ms: int
    started_at: datetime | None = Field(description="Null for an upload, which has no clock time.")
    open: bool


class Gap(BaseModel):
    """A stretch with no transcript. Silence is not a gap."""

    start_ms: int
    end_ms: int
    cause: GapCause


class Notice(BaseModel):
    code: str
    message: str


class Progress(BaseModel):
    windows: int
    settled: int = Field(description="Windows that are transcribed or recorded as a gap.")


class Segment(BaseModel):
    """One line of the transcript."""

    id: str
    start_ms: int
    end_ms: int
    speaker: str | None
    language: str
    text: str


class MeetingSummary(BaseModel):
    id: str
    title: str
    language: str | None = Field(description="Null if it is detected from the speech.")
    confirm_speakers: bool
    created_at: datetime
    state: State
    transcript_complete: bool
    audio: Literal["kept", "deleted"]
    audio_deleted_at: datetime | None
    progress: Progress


class Meeting(MeetingSummary):
    runs: list[Run]
    gaps: list[Gap]
    notices: list[Notice]


class Export(Meeting):
    segments: list[Segment]
    minutes: None = None


class MeetingList(BaseModel):
    meetings: list[MeetingSummary]


class OpenedRun(BaseModel):
    run: int


class Refusal(BaseModel):
    detail: str
