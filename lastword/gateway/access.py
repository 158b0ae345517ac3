"""What every route needs: the services, the caller, and a meeting that the caller owns."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from lastword.gateway.auth import LOCAL_USER, current_user
from lastword.schemas.topics import Group
from lastword.storage import meetings, outbox
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound, Unavailable
from lastword.storage.meetings import MeetingRow
from lastword.storage.services import Services


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _absent(request: Request) -> list[Group]:
    absent: list[Group] = request.app.state.watch.absent
    return absent


Absent = Annotated[list[Group], Depends(_absent)]
Backend = Annotated[Services, Depends(_services)]
User = Annotated[str, Depends(current_user)]


def _owned_meeting(meeting_id: str, user: User, services: Backend) -> str:
    if meeting_id.isprintable():  # PostgreSQL cannot even look for a NUL.
        with services.database.transaction() as db:
            if meetings.get(db, meeting_id).owner == user:
                return meeting_id
    raise NotFound(meetings.NO_SUCH_MEETING)


async def _administrator(user: User) -> str:
    if user != LOCAL_USER:
        raise HTTPException(403, "Only the administrator may do this.")
    return user


Admin = Annotated[str, Depends(_administrator)]
MeetingId = Annotated[str, Depends(_owned_meeting)]
OwnMeetingId = MeetingId


@contextmanager
def change(services: Services, meeting_id: str) -> Iterator[Connection]:
    """A transaction whose events are sent as soon as it commits, or else by the relay."""
    with services.database.transaction() as db:
        yield db
    with suppress(Unavailable):
        outbox.flush(services, meeting_id)


@contextmanager
def editing(services: Services, meeting_id: str) -> Iterator[tuple[Connection, MeetingRow]]:
    """A change to the words. Until transcription is complete, late audio can still replace them."""
    with change(services, meeting_id) as db:
        meeting = meetings.lock(db, meeting_id)
        if not (meeting.status and meeting.status.transcript_complete):
            raise Conflict("The transcript is not complete yet.")
        yield db, meeting
