"""What the API accepts."""

import re
from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, BaseModel, Field

from lastword.schemas.languages import parse_language

MAX_SEQ = 999_999

RunIndex = Annotated[int, Path(ge=0, le=MAX_SEQ)]
Seq = Annotated[int, Path(ge=0, le=MAX_SEQ)]


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text).strip()


Line = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Language = Annotated[str, Field(max_length=35), AfterValidator(parse_language)]


class NewMeeting(BaseModel):
    title: Line = ""
    language: Language | None = Field(None, description="Such as `en`. Detected if left out.")
    confirm_speakers: bool = True


class NewRun(BaseModel):
    mime_type: Line = Field(examples=["audio/webm;codecs=opus"])


class LastChunk(BaseModel):
    last_seq: int | None = Field(
        None, ge=-1, le=MAX_SEQ, description="The run's last chunk, or -1 if it has none."
    )
