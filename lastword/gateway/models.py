"""What the API answers with. Every position is in milliseconds on the meeting's timeline."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from lastword.schemas.minutes import Source
from lastword.schemas.vocabulary import ChangeKind, GapCause, State
from lastword.storage.participants import Role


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
    hint: str | None = Field(None, description="The part of the message that names a fix.")
    facts: dict[str, str | int] = Field({}, description="For saying it in other words.")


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
    edited: bool = False


class Speaker(BaseModel):
    id: str
    name: str | None


class SpeakerCard(Speaker):
    speech_ms: int
    quotes: list[Segment]


class SpeakerChoices(BaseModel):
    speakers: list[SpeakerCard]
    known_names: list[str]


class Item(BaseModel):
    id: int
    text: str
    template: str = Field(description="The text as it is stored, with `{SPEAKER_01}` for names.")
    evidence: list[str] = Field(description="Segment ids.")
    owner: str | None
    owner_speaker: str | None = Field(description="The owner's id, if the owner is a speaker.")
    due: str | None
    edited: bool


class Minutes(BaseModel):
    source: Source = Field(description="`extracts` are picked from the transcript, word for word.")
    language: str
    edited: bool
    summary: list[Item]
    decisions: list[Item]
    actions: list[Item]


class Change(BaseModel):
    at: datetime
    kind: ChangeKind
    subject: str = Field(description="The id of the speaker, segment or item.")
    before: str | None
    after: str | None


class MeetingSummary(BaseModel):
    id: str
    title: str
    language: str | None = Field(description="Null if it is detected from the speech.")
    confirm_speakers: bool
    speakers_hint: int | None
    created_at: datetime
    duration_ms: int
    state: State
    transcript_complete: bool
    audio: Literal["kept", "deleted"]
    audio_deleted_at: datetime | None
    keep_audio_s: float | None = Field(
        None, description="If set, the audio stays until confirmation, at most this long after End."
    )
    audio_kept_until: datetime | None = Field(None, description="Set while it can be played.")
    progress: Progress


class Meeting(MeetingSummary):
    runs: list[Run]
    gaps: list[Gap]
    notices: list[Notice]
    speakers: list[Speaker]
    changes: list[Change] = Field(description="What was edited since the last confirmation.")
    minutes_language: str | None = None
    minutes_instructions: str | None = None


class Export(Meeting):
    segments: list[Segment]
    minutes: Minutes | None


class Person(BaseModel):
    id: str
    name: str
    email: str | None = Field(description="Only if the provider has verified it.")
    signs_in_with: Literal["token", "link", "provider"] = Field(
        description="`token` is the administrator."
    )
    removed: bool


class Standing(BaseModel):
    role: Role = Field(description="The caller's.")
    owner: Person


class SeenSummary(Standing, MeetingSummary):
    pass


class SeenMeeting(Standing, Meeting):
    pass


class MeetingList(BaseModel):
    meetings: list[SeenSummary]


class Hit(BaseModel):
    """A line that a search found."""

    meeting_id: str
    title: str
    created_at: datetime
    segment_id: str
    start_ms: int
    speaker_name: str | None
    language: str
    text: str
    matches: list[tuple[int, int]] = Field(description="From and to in `text`, in code points.")
    path: str = Field(description="Opens the meeting's page at this line.")


class TitleHit(BaseModel):
    """A meeting that a search found by its title."""

    meeting_id: str
    title: str
    created_at: datetime
    matches: list[tuple[int, int]] = Field(description="From and to in `title`, in code points.")
    path: str


class Hits(BaseModel):
    hits: list[Hit]
    titles: list[TitleHit] = Field([], description="The newest `limit`, on the first page only.")
    more: bool = Field(description="Whether there is a next page.")


class Replaced(BaseModel):
    count: int = Field(description="The occurrences in the lines that changed.")
    segment_ids: list[str]


class Vocabulary(BaseModel):
    terms: list[str]


class OpenedRun(BaseModel):
    run: int


class Refusal(BaseModel):
    detail: str
