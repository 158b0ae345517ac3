"""Delete every copy of a meeting's audio, once PostgreSQL agrees that the work on it is done."""

import logging
from math import inf

from lastword.processors.progress import Progress
from lastword.schemas.commands import DeleteAudio
from lastword.schemas.events import AudioDeleted, AudioTrimmed, DeletionRefused, WindowRef
from lastword.storage import meetings, transcripts
from lastword.storage.chunks import Chunk
from lastword.storage.database import Connection
from lastword.storage.errors import NotFound, Unavailable
from lastword.storage.services import Services

log = logging.getLogger(__name__)


class Undeletable(Exception):
    """The rules retry this without end, and raise an alert after an hour."""


class UnknownMeeting(Exception):
    """A database that has never heard of a meeting cannot vouch for its transcript."""


def delete(
    services: Services, job: DeleteAudio, _: Progress
) -> AudioDeleted | AudioTrimmed | DeletionRefused:
    with services.database.transaction() as db:
        missing = _release(db, job)
    if missing:
        return DeletionRefused(
            meeting_id=job.meeting_id, job=job.job, attempt=job.attempt, missing=missing
        )
    try:
        if job.spare_chunks:
            for key in services.store.keys(f"{job.meeting_id}/"):
                if Chunk.from_key(key) is None:
                    services.store.delete(key)
            return AudioTrimmed(meeting_id=job.meeting_id, job=job.job)
        services.store.purge(f"{job.meeting_id}/")
    except Unavailable as error:
        services.store.check()
        # The store is up, so the trouble is this meeting's alone and must not hold up the others.
        log.error("the audio of meeting %s cannot be deleted: %s", job.meeting_id, error)
        raise Undeletable from None
    return AudioDeleted(meeting_id=job.meeting_id)


def _release(db: Connection, job: DeleteAudio) -> list[WindowRef]:
    """Let the audio go, unless there are windows whose transcripts are missing."""
    try:
        meeting = meetings.lock(db, job.meeting_id)
    except NotFound:
        if meetings.was_erased(db, job.meeting_id):
            return []
        raise UnknownMeeting from None
    if job.erased:  # A failover has undone an erasure that the owner was told of.
        meetings.erase(db, job.meeting_id)
        return []

    least = {(window.run, window.window): window.revision for window in job.redone}
    latest = dict(enumerate(job.revisions))
    settled = set(job.lost) | {
        WindowRef(run=row.run, window=row.window_no)
        for row in transcripts.windows(db, meeting.id)
        if least.get((row.run, row.window_no), 0) <= row.revision <= latest.get(row.run, inf)
    }
    expected = (WindowRef(run=r, window=w) for r, n in enumerate(job.windows) for w in range(n))
    missing = [window for window in expected if window not in settled]
    if missing and not meeting.work_is_closed:
        return missing
    if job.spare_chunks:
        meetings.trim(db, job.meeting_id)
    else:
        meetings.release(db, job.meeting_id)
    return []
