"""Regenerate, edit and confirm the minutes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fastapi import APIRouter, HTTPException

from lastword.gateway import views
from lastword.gateway.access import Backend, MeetingId, editing
from lastword.gateway.models import Item, Minutes, SeenMeeting
from lastword.gateway.names import Names
from lastword.gateway.requests import ItemEdit, ItemId, NewItem, Regeneration
from lastword.gateway.seen import Show
from lastword.gateway.states import state_of
from lastword.schemas import minutes as written
from lastword.schemas.vocabulary import ChangeKind, State
from lastword.storage import minutes, review, segments, speakers
from lastword.storage.database import Connection
from lastword.storage.errors import Conflict, NotFound
from lastword.storage.meetings import MeetingRow
from lastword.storage.minutes import ItemRow
from lastword.storage.services import Services

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["minutes"])

IN_REVIEW = (State.AWAITING_REVIEW, State.CONFIRMED)
AT_REST = (*IN_REVIEW, State.FAILED)


@router.get("/minutes")
def get_minutes(meeting_id: MeetingId, services: Backend) -> Minutes | None:
    with services.database.snapshot() as db:
        return views.minutes_of(db, meeting_id)


@router.post("/minutes/regenerate", status_code=202)
def regenerate_minutes(
    meeting_id: MeetingId, services: Backend, show: Show, how: Regeneration | None = None
) -> SeenMeeting:
    """Write the minutes again from the transcript. The present ones stay until that succeeds."""
    how = how or Regeneration()
    with _in_state(services, meeting_id, AT_REST) as (db, meeting):
        present = minutes.find(db, meeting_id)
        if present and present.edited and not how.discard_edits:
            raise Conflict("The minutes have been edited. Set discard_edits to replace them.")
        given = how.model_fields_set
        language = how.language if "language" in given else meeting.minutes_language
        instructions = how.instructions if "instructions" in given else meeting.minutes_instructions
        minutes.request(db, meeting, language, instructions or None)
        review.note(db, meeting, ChangeKind.MINUTES_REGENERATED, "", None, None)
    return show()


@router.post("/minutes/items")
def add_item(meeting_id: MeetingId, new: NewItem, services: Backend) -> Item:
    with _in_state(services, meeting_id, AT_REST) as (db, meeting):
        if minutes.find(db, meeting_id) is None:
            raise Conflict("The meeting has no minutes to add to.")
        item = written.Item(new.text, _checked(db, meeting_id, new.evidence), new.owner, new.due)
        item_id = minutes.add_item(db, meeting_id, new.section, item, edited=True)
        row = minutes.item(db, meeting_id, item_id)
        return _note(db, meeting, None, row).item(row)


@router.patch("/minutes/items/{item_id}")
def edit_item(meeting_id: MeetingId, item_id: ItemId, edit: ItemEdit, services: Backend) -> Item:
    """Change the fields that are given. Write a speaker as `{SPEAKER_01}` to follow renames."""
    with _in_state(services, meeting_id, AT_REST) as (db, meeting):
        before = minutes.item(db, meeting_id, item_id)
        after = replace(before, **edit.model_dump(exclude_unset=True))
        if after == before:
            return Names(speakers.of(db, meeting_id)).item(before)
        after = replace(after, evidence=_checked(db, meeting_id, after.evidence), edited=True)
        minutes.update_item(db, after)
        return _note(db, meeting, before, after).item(after)


@router.delete("/minutes/items/{item_id}", status_code=204)
def delete_item(meeting_id: MeetingId, item_id: ItemId, services: Backend) -> None:
    with _in_state(services, meeting_id, AT_REST) as (db, meeting):
        before = minutes.item(db, meeting_id, item_id)
        minutes.delete_item(db, before)
        _note(db, meeting, before, None)


@router.post("/confirm")
def confirm_meeting(meeting_id: MeetingId, services: Backend, show: Show) -> SeenMeeting:
    """Confirm the review. It is no lock: an edit returns the meeting to review."""
    with _in_state(services, meeting_id, IN_REVIEW) as (db, meeting):
        minutes.take_in_hand(db, meeting, edited=False)
        review.confirm(db, meeting_id)
    return show()


@contextmanager
def _in_state(
    services: Services, meeting_id: str, allowed: tuple[State, ...]
) -> Iterator[tuple[Connection, MeetingRow]]:
    with editing(services, meeting_id) as (db, meeting):
        if (state := state_of(db, meeting)) not in allowed:
            raise Conflict(f"This cannot be done while the meeting is {state}.")
        yield db, meeting


def _checked(db: Connection, meeting_id: str, evidence: list[str]) -> list[str]:
    try:
        return [segments.get(db, meeting_id, each).id for each in dict.fromkeys(evidence)]
    except NotFound as error:
        raise HTTPException(422, f"evidence: {error}") from None


def _note(
    db: Connection, meeting: MeetingRow, before: ItemRow | None, after: ItemRow | None
) -> Names:
    names = Names(speakers.of(db, meeting.id))

    def shown(row: ItemRow | None) -> str | None:
        facts = (row.text, row.owner, row.due) if row else ()
        return names.render(" · ".join(filter(None, facts))) or None

    row = before or after
    assert row is not None
    minutes.take_in_hand(db, meeting, edited=True)
    review.note(db, meeting, ChangeKind.MINUTES_ITEM, str(row.id), shown(before), shown(after))
    return names
