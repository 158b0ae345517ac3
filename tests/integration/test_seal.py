import pytest

from lastword.processors.meeting_seal import seal
from lastword.processors.progress import Progress
from lastword.schemas.commands import SealMeeting
from lastword.storage import meetings, runs
from lastword.storage.errors import Unavailable
from lastword.storage.services import connect


def test_the_seal_waits_for_the_rules_to_hear_of_an_upload(install):
    with install(roles=()) as stack, connect(stack.settings) as services:
        meeting_id = meetings.new_id()
        preferences = meetings.Preferences("", None, False, None, None, None)
        with services.database.transaction() as db:
            meetings.create(db, meeting_id, "owner", preferences, 60_000)
            runs.add_upload(db, meeting_id, "audio/wav", f"{meeting_id}/upload")

        def run_seal(known_runs):
            job = SealMeeting(meeting_id=meeting_id, job="seal", attempt=0, runs=known_runs)
            seal(services, job, Progress(job))

        def is_sealed():
            with services.database.transaction() as db:
                return meetings.get(db, meeting_id).sealed

        with pytest.raises(Unavailable):
            run_seal(known_runs=0)
        assert not is_sealed()
        run_seal(known_runs=1)
        assert is_sealed()
