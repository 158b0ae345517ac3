"""People and meetings as one caller sees them."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends

from lastword.gateway import views
from lastword.gateway.access import Absent, Backend, MeetingId, User
from lastword.gateway.models import Person, SeenMeeting, SeenSummary, Standing
from lastword.storage import meetings, participants
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound
from lastword.storage.meetings import MeetingRow
from lastword.storage.people import ADMINISTRATOR, PersonRow


def person(row: PersonRow) -> Person:
    return Person(
        id=row.id,
        name=row.name,
        email=row.email,
        signs_in_with="token" if row.id == ADMINISTRATOR else "provider" if row.issuer else "link",
        removed=row.removed,
    )


def summaries(db: Connection, rows: list[MeetingRow], user: str) -> list[SeenSummary]:
    standings = _standings(db, [row.id for row in rows], user)
    return [SeenSummary(**dict(views.summary(db, row)), **dict(standings[row.id])) for row in rows]


async def _show(
    meeting_id: MeetingId, user: User, services: Backend, absent: Absent
) -> Callable[[], SeenMeeting]:
    return lambda: meeting(services, meeting_id, user, absent)


def meeting(services: Backend, meeting_id: str, user: str, absent: Absent) -> SeenMeeting:
    view = views.meeting(services.database, meeting_id, absent)
    with services.database.statements() as db:
        for standing in _standings(db, [meeting_id], user).values():
            return SeenMeeting(**dict(view), **dict(standing))
    raise NotFound(meetings.NO_SUCH_MEETING)


Show = Annotated[Callable[[], SeenMeeting], Depends(_show)]
"""Reads the path's meeting when it is called, so after the route's change."""


def _standings(db: Connection, meeting_ids: list[str], user: str) -> dict[str, Standing]:
    rows = participants.standings(db, meeting_ids, user)
    return {row.meeting_id: Standing(role=row.role, owner=person(row.owner)) for row in rows}
