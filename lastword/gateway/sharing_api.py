"""Who else may view or edit a meeting."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from lastword.gateway import seen
from lastword.gateway.access import (
    Backend,
    Calling,
    MeetingId,
    OwnMeetingId,
    ViewedMeetingId,
    require,
)
from lastword.gateway.models import Person
from lastword.gateway.requests import Id
from lastword.storage import meetings, participants, people
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict
from lastword.storage.participants import Role

router = APIRouter(prefix="/api/meetings/{meeting_id}/participants", tags=["people"])


class Share(BaseModel):
    person: Id
    role: Literal["viewer", "editor"]


class Participant(BaseModel):
    person: Person
    role: Role


class ParticipantList(BaseModel):
    participants: list[Participant]


@router.get("")
def list_participants(meeting_id: MeetingId, services: Backend) -> ParticipantList:
    """The owner first."""
    with services.database.statements() as db:
        return _list(db, meeting_id)


@router.post("")
def share_meeting(meeting_id: OwnMeetingId, share: Share, services: Backend) -> ParticipantList:
    """Add a participant, or change their role."""
    with services.database.transaction() as db:
        people.require_present(db, share.person)
        _refuse_the_owner(db, meeting_id, share.person)
        participants.share(db, meeting_id, share.person, Role(share.role))
        return _list(db, meeting_id)


@router.delete("/{person_id}", status_code=204)
def unshare_meeting(
    meeting_id: ViewedMeetingId, person_id: Id, caller: Calling, services: Backend
) -> None:
    """The owner may take anyone off, and anyone may leave."""
    if person_id != caller.person:
        require(caller, Role.OWNER)
    with services.database.transaction() as db:
        _refuse_the_owner(db, meeting_id, person_id)
        participants.unshare(db, meeting_id, person_id)


def _refuse_the_owner(db: Connection, meeting_id: str, person: str) -> None:
    if meetings.lock(db, meeting_id).owner == person:
        raise Conflict("That is the meeting's owner.")


def _list(db: Connection, meeting_id: str) -> ParticipantList:
    rows = participants.of(db, meeting_id)
    return ParticipantList(
        participants=[Participant(person=seen.person(row.person), role=row.role) for row in rows]
    )
