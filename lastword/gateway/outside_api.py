"""Tells users which other servers get their audio or words."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lastword.gateway.access import Backend, User
from lastword.schemas.settings import Settings

Data = Literal["audio", "transcript", "vocabulary"]
Purpose = Literal["transcription", "captions", "speakers", "minutes"]

router = APIRouter(prefix="/api", tags=["installation"])


class Destination(BaseModel):
    purpose: Purpose
    data: list[Data]
    host: str


class Outside(BaseModel):
    destinations: list[Destination] = Field(description="Empty if nothing leaves.")


@router.get("/outside")
def list_destinations(_: User, services: Backend) -> Outside:
    """What leaves the installation, what for, and where to."""
    return Outside(destinations=list(destinations(services.settings)))


def destinations(settings: Settings) -> Iterator[Destination]:
    if settings.stt_url:
        yield _destination("transcription", settings.stt_url, "audio", "vocabulary")
    if settings.captions and settings.soniox_key:
        yield _destination("captions", settings.soniox_url, "audio", "vocabulary")
    if settings.diarizer == "pyannoteai":
        yield _destination("speakers", settings.pyannoteai_url, "audio")
    if settings.llm_url:
        yield _destination("minutes", settings.llm_url, "transcript")


def _destination(purpose: Purpose, url: object, *data: Data) -> Destination:
    """The host alone: any other part of a URL can hold a secret."""
    return Destination(purpose=purpose, data=list(data), host=urlsplit(str(url)).hostname or "")
