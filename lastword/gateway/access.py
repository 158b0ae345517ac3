"""What every route needs: the services, the caller, and a meeting that the caller may use."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from lastword.gateway.auth import Bearer, current_caller, is_for_metrics
from lastword.schemas.topics import Group
from lastword.storage import meetings, outbox
from lastword.storage.credentials import Caller, Kind
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound, Unavailable
from lastword.storage.meetings import MeetingRow
from lastword.storage.participants import Role
from lastword.storage.people import ADMINISTRATOR
from lastword.storage.services import Services

READING = ("GET", "HEAD")
ADMINISTRATORS_ONLY = "Only the administrator may do this."
REFUSED = {
    Role.EDITOR: "You may view this meeting, but not change it.",
    Role.OWNER: "Only the meeting's owner may do this.",
}


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _absent(request: Request) -> list[Group]:
    absent: list[Group] = request.app.state.watch.absent
    return absent


Absent = Annotated[list[Group], Depends(_absent)]
Backend = Annotated[Services, Depends(_services)]
Calling = Annotated[Caller, Depends(current_caller)]


async def _user(caller: Calling) -> str:
    return caller.person


async def _administrator(caller: Calling) -> str:
    if caller.person != ADMINISTRATOR:
        raise HTTPException(403, ADMINISTRATORS_ONLY)
    return caller.person


async def _scraper(request: Request, bearer: Bearer) -> None:
    if not (bearer and is_for_metrics(request, bearer.credentials)):
        await _administrator(await current_caller(request, bearer))


async def _in_person(caller: Calling) -> str:
    """Or whoever stole an API token could get a way in that outlasts its revocation."""
    if caller.kind is Kind.TOKEN:
        raise HTTPException(403, "An API token cannot do this. Sign in.")
    return caller.person


User = Annotated[str, Depends(_user)]
Admin = Annotated[str, Depends(_administrator)]
Scraper = Annotated[None, Depends(_scraper)]
InPerson = Annotated[str, Depends(_in_person)]


def require(caller: Caller, needed: Role) -> None:
    """To someone who may not see it, a meeting does not exist."""
    if caller.role is None:
        raise NotFound(meetings.NO_SUCH_MEETING)
    if not caller.role.covers(needed):
        raise HTTPException(403, REFUSED[needed])


def _meeting(needed: Role | None) -> Callable[[str, Caller, Request], Awaitable[str]]:
    async def check(meeting_id: Annotated[str, Path()], caller: Calling, request: Request) -> str:
        require(caller, needed or (Role.VIEWER if request.method in READING else Role.EDITOR))
        return meeting_id

    return check


MeetingId = Annotated[str, Depends(_meeting(None))]
"""A viewer may call the route if its method reads, and an editor whatever its method."""
OwnMeetingId = Annotated[str, Depends(_meeting(Role.OWNER))]
ViewedMeetingId = Annotated[str, Depends(_meeting(Role.VIEWER))]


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
