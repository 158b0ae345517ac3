"""What the API accepts."""

import re
from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from lastword.schemas.languages import parse_language
from lastword.schemas.minutes import Section
from lastword.storage import vocabulary

MAX_SEQ = 999_999
MAX_TEXT_CHARS = 4000

RunIndex = Annotated[int, Path(ge=0, le=MAX_SEQ)]
Seq = Annotated[int, Path(ge=0, le=MAX_SEQ)]
ItemId = Annotated[int, Path(ge=0)]


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text).strip()


Line = Annotated[str, Field(max_length=200), AfterValidator(one_line)]
Name = Annotated[Line, Field(min_length=1)]
Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), AfterValidator(one_line)]
Instructions = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
Evidence = Annotated[list[Id], Field(min_length=1, max_length=100, description="Segment ids.")]
SpeakersHint = Annotated[int, Field(ge=1, le=100, description="How many people speak, if known.")]
Language = Annotated[str, Field(max_length=35), AfterValidator(parse_language)]
Phrase = Annotated[str, Field(max_length=200, pattern=r"^[^\p{Cc}\u2028\u2029]*$")]  # Not stripped.
Terms = Annotated[list[str], AfterValidator(vocabulary.tidy), Field(description="Names, jargon.")]


class NewMeeting(BaseModel):
    title: Line = ""
    language: Language | None = Field(None, description="Such as `en`. Detected if left out.")
    confirm_speakers: bool = True
    keep_audio: bool = Field(True, description="For review, if the installation does that.")
    speakers_hint: SpeakersHint | None = None
    minutes_language: Language | None = Field(None, description="By default, the meeting's.")
    minutes_instructions: Instructions | None = None
    vocabulary: Terms = []


class MeetingEdit(BaseModel):
    title: Line = ""
    speakers_hint: SpeakersHint | None = None


class NewRun(BaseModel):
    mime_type: Line = Field(examples=["audio/webm;codecs=opus"])
    age_ms: int = Field(
        0, ge=0, le=10**13, description="How long ago it began, as when it began offline."
    )


class LastChunk(BaseModel):
    last_seq: int | None = Field(
        None, ge=-1, le=MAX_SEQ, description="The run's last chunk, or -1 if it has none."
    )


class SpeakerName(BaseModel):
    name: Line | None


class Merge(BaseModel):
    into: Id


class SegmentEdit(BaseModel):
    text: Text | None = None
    speaker: Id | None = None


class Replacement(BaseModel):
    """Both texts are literal."""

    find: Phrase = Field(min_length=1)
    replacement: Phrase
    match_case: bool = True
    whole_words: bool = False
    dry_run: bool = Field(False, description="Count, and change nothing.")


class VocabularyEdit(BaseModel):
    terms: Terms


class ItemEdit(BaseModel):
    text: Text = Field("", min_length=1)
    evidence: Evidence = []
    owner: Line | None = None
    due: Line | None = None


class NewItem(BaseModel):
    section: Section
    text: Text = Field(min_length=1)
    evidence: Evidence
    owner: Line | None = None
    due: Line | None = None


class Regeneration(BaseModel):
    """What is left out stays as it was last time."""

    language: Language | None = None
    instructions: Instructions | None = None
    discard_edits: bool = False
