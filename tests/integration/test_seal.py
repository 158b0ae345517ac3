"""The two final steps refuse a command that events have overtaken."""

import pytest

from lastword.processors.audio_delete import delete
from lastword.processors.meeting_seal import seal
from lastword.processors.progress import Progress
from lastword.schemas.commands import DeleteAudio, SealMeeting
from lastword.schemas.events import AudioDeleted, DeletionRefused
from lastword.storage import meetings, runs
from lastword.storage.errors import Unavailable
from lastword.storage.services import connect


@pytest.fixture(scope="module")
def services(install):
    with install(roles=()) as stack, connect(stack.settings) as services:
        yield services


@pytest.fixture
def ids(services):
    """For a command about a new meeting, whose one run is an upload."""
    meeting_id = meetings.new_id()
    preferences = meetings.Preferences("", None, False, None, None, None)
    with services.database.transaction() as db:
        meetings.create(db, meeting_id, "owner", preferences, 60_000)
        runs.add_upload(db, meeting_id, "audio/wav", f"{meeting_id}/upload")
    return {"meeting_id": meeting_id, "job": "job", "attempt": 0}


def test_the_seal_waits_for_the_rules_to_hear_of_an_upload(services, ids):
    def is_sealed():
        with services.database.transaction() as db:
            return meetings.get(db, ids["meeting_id"]).sealed

    with pytest.raises(Unavailable):
        seal(services, job := SealMeeting(**ids, runs=0), Progress(job))
    assert not is_sealed()
    seal(services, job := SealMeeting(**ids, runs=1), Progress(job))
    assert is_sealed()


def test_a_deletion_from_before_a_window_was_transcribed_again_is_refused(services, ids):
    with services.database.transaction() as db:
        db.execute("INSERT INTO windows VALUES (%s, 0, 0, 2, 0, 1000, '[]')", [ids["meeting_id"]])
    for revision, outcome in (1, DeletionRefused), (2, AudioDeleted):
        job = DeleteAudio(
            **ids, windows=[1], lost=[], redone=[], erased=False, revisions=[revision]
        )
        assert isinstance(delete(services, job, Progress(job)), outcome)
