"""Invite people, let them back in, and remove them."""

from datetime import datetime, timedelta

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from lastword.gateway import auth, origins, seen
from lastword.gateway.access import ADMINISTRATORS_ONLY, Admin, Backend, InPerson, User
from lastword.gateway.models import Person
from lastword.gateway.requests import Id, Name
from lastword.storage import participants, people
from lastword.storage.credentials import Kind
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict
from lastword.storage.people import ADMINISTRATOR, PersonRow

LINK_FOR = timedelta(days=3)

router = APIRouter(prefix="/api/people", tags=["people"])


class PersonName(BaseModel):
    name: Name


class Heir(BaseModel):
    to: Id


class PersonList(BaseModel):
    people: list[Person]


class Link(BaseModel):
    person: Person
    url: str = Field(description="Signs in whoever opens it as this person, once. Shown this once.")
    expires_at: datetime


@router.get("")
def list_people(user: User, services: Backend) -> PersonList:
    """Those whom a meeting can be shared with. The administrator also sees who was removed."""
    with services.database.statements() as db:
        rows = [row for row in people.everyone(db) if user == ADMINISTRATOR or not row.removed]
    return PersonList(people=list(map(seen.person, rows)))


@router.post("")
def invite_person(
    new: PersonName, _: Admin, __: InPerson, request: Request, services: Backend
) -> Link:
    with services.database.transaction() as db:
        return _link(db, request, people.invite(db, new.name))


@router.post("/{person_id}/link")
def make_link(person_id: Id, user: InPerson, request: Request, services: Backend) -> Link:
    """For another device of your own, or from the administrator. It replaces any unused link."""
    if user not in (person_id, ADMINISTRATOR):
        raise HTTPException(403, ADMINISTRATORS_ONLY)
    with services.database.transaction() as db:
        return _link(db, request, _not_the_providers(people.lock(db, person_id)))


@router.patch("/{person_id}")
def rename_person(person_id: Id, new: PersonName, _: Admin, services: Backend) -> Person:
    """People do not name themselves, since others choose whom to share with by name."""
    with services.database.transaction() as db:
        _not_the_providers(people.lock(db, person_id))
        return seen.person(people.rename(db, person_id, new.name))


@router.delete("/{person_id}", status_code=204)
def remove_person(person_id: Id, _: Admin, services: Backend) -> None:
    """End their sessions, tokens and part in others' meetings. Their own meetings stay."""
    if person_id == ADMINISTRATOR:
        raise Conflict("The administrator cannot be removed.")
    with services.database.transaction() as db:
        people.remove(db, person_id)


@router.post("/{person_id}/restore")
def restore_person(person_id: Id, _: Admin, __: InPerson, services: Backend) -> Person:
    """Let a removed person sign in again."""
    with services.database.transaction() as db:
        return seen.person(people.restore(db, person_id))


@router.post("/{person_id}/hand-over", status_code=204)
def hand_over_meetings(
    person_id: Id, heir: Heir, _: Admin, __: InPerson, services: Backend
) -> None:
    """Give all of a removed person's meetings to someone else."""
    with services.database.transaction() as db:
        if not people.lock(db, person_id).removed:
            raise Conflict("Only a removed person's meetings can be handed over.")
        participants.hand_over(db, person_id, people.require_present(db, heir.to).id)


def _not_the_providers(person: PersonRow) -> PersonRow:
    if person.issuer:
        raise Conflict("The provider names this person, and signs them in.")
    return person


def _link(db: Connection, request: Request, person: PersonRow) -> Link:
    credentials = auth.credentials(request)
    credentials.revoke_all(db, person.id, Kind.LINK)
    secret, row = credentials.issue(db, person.id, Kind.LINK, LINK_FOR)
    # A fragment reaches no server: no proxy logs it, and no chat program's preview uses it up.
    url = f"{origins.ours(request)}/join#{secret}"
    return Link(person=seen.person(person), url=url, expires_at=row.expires_at)
