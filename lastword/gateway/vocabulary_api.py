"""The names and jargon that the recogniser should expect."""

from fastapi import APIRouter

from lastword.gateway.access import Admin, Backend, MeetingId
from lastword.gateway.models import Vocabulary
from lastword.gateway.requests import VocabularyEdit
from lastword.storage import meetings, vocabulary

router = APIRouter(prefix="/api", tags=["vocabulary"])


@router.get("/vocabulary")
def get_vocabulary(_: Admin, services: Backend) -> Vocabulary:
    """The terms for every meeting."""
    with services.database.transaction() as db:
        return Vocabulary(terms=vocabulary.get(db, None))


@router.patch("/vocabulary")
def set_vocabulary(_: Admin, edit: VocabularyEdit, services: Backend) -> Vocabulary:
    """Replace the list. It applies to whatever is transcribed from now on."""
    with services.database.transaction() as db:
        vocabulary.save(db, None, edit.terms)
    return Vocabulary(terms=edit.terms)


@router.get("/meetings/{meeting_id}/vocabulary")
def get_meeting_vocabulary(meeting_id: MeetingId, services: Backend) -> Vocabulary:
    """The meeting's own terms, which come before the installation's."""
    with services.database.transaction() as db:
        return Vocabulary(terms=vocabulary.get(db, meeting_id))


@router.patch("/meetings/{meeting_id}/vocabulary")
def set_meeting_vocabulary(
    meeting_id: MeetingId, edit: VocabularyEdit, services: Backend
) -> Vocabulary:
    """Replace the list. What has been transcribed already stays as it is."""
    with services.database.transaction() as db:
        meetings.lock(db, meeting_id)
        vocabulary.save(db, meeting_id, edit.terms)
    return Vocabulary(terms=edit.terms)
