"""Whom a meeting is shared with, and in what role."""

from dataclasses import dataclass
from enum import StrEnum

from pydantic import TypeAdapter

from lastword.storage.database import Connection
from lastword.storage.people import PersonRow
from lastword.storage.rows import fetch


class Role(StrEnum):
    """Each may do all that the one before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class ParticipantRow:
    person: PersonRow
    role: Role


@dataclass(frozen=True)
class StandingRow:
    """What a meeting is to one person."""

    meeting_id: str
    role: Role
    owner: PersonRow


_PARTICIPANTS = TypeAdapter(list[ParticipantRow])
_STANDINGS = TypeAdapter(list[StandingRow])


def of(db: Connection, meeting_id: str) -> list[ParticipantRow]:
    """The owner first."""
    query = """SELECT to_jsonb(people) AS person, role FROM meeting_roles JOIN people ON id = person
               WHERE meeting_id = %s ORDER BY role <> 'owner', lower(name), id"""
    return fetch(db, _PARTICIPANTS, query, [meeting_id])


def role_of(db: Connection, meeting_id: str, person: str) -> Role | None:
    query = "SELECT role FROM meeting_roles WHERE meeting_id = %s AND person = %s"
    return next((Role(role) for (role,) in db.execute(query, [meeting_id, person])), None)


def standings(db: Connection, meeting_ids: list[str], person: str) -> list[StandingRow]:
    query = """SELECT meeting_id, role, to_jsonb(people) AS owner FROM meeting_roles
               JOIN meetings ON meetings.id = meeting_id JOIN people ON people.id = meetings.owner
               WHERE meeting_id = ANY(%s) AND person = %s"""
    return fetch(db, _STANDINGS, query, [meeting_ids, person])


def share(db: Connection, meeting_id: str, person: str, role: Role) -> None:
    db.execute(
        """INSERT INTO participants VALUES (%s, %s, %s)
           ON CONFLICT (meeting_id, person) DO UPDATE SET role = excluded.role""",
        [meeting_id, person, role],
    )


def unshare(db: Connection, meeting_id: str, person: str) -> None:
    query = "DELETE FROM participants WHERE meeting_id = %s AND person = %s"
    db.execute(query, [meeting_id, person])


def hand_over(db: Connection, owner: str, heir: str) -> None:
    """Every meeting of the one becomes the other's."""
    query = "UPDATE meetings SET owner = %s WHERE owner = %s RETURNING id"
    meeting_ids = [meeting_id for (meeting_id,) in db.execute(query, [heir, owner])]
    query = "DELETE FROM participants WHERE person = %s AND meeting_id = ANY(%s)"
    db.execute(query, [heir, meeting_ids])
