"""Stop taking audio, then count what the object store really holds."""

from lastword.audio.opening import open_recording
from lastword.processors.progress import HandBack, Progress
from lastword.schemas.commands import SealMeeting
from lastword.schemas.events import MeetingSealed
from lastword.schemas.vocabulary import Service
from lastword.storage import chunks, intake, meetings, runs
from lastword.storage.chunks import Chunk
from lastword.storage.errors import Unavailable
from lastword.storage.intake import Intake
from lastword.storage.services import Services


def seal(services: Services, job: SealMeeting, progress: Progress) -> MeetingSealed:
    # While chunks cannot be stored, their recorder is still holding them. So nothing is sealed
    # during an outage, and after one the rules give the recorder its chance first.
    services.store.put(probe := f"{job.meeting_id}/probe", b"\0")
    services.store.delete(probe)
    with services.database.transaction() as db:
        if progress.waiting_for:
            raise HandBack
        meetings.lock(db, job.meeting_id)
        unheard_of = runs.of(db, job.meeting_id)[job.runs :] if job.runs is not None else []
        if any(run.upload_key for run in unheard_of):  # A watchdog ended the meeting as it came.
            raise Unavailable(Service.KAFKA, "The news of an upload is still on its way.")
        meetings.seal(db, job.meeting_id)

    # A gateway can die after writing a chunk and before telling anyone.
    stored = filter(None, map(Chunk.from_key, services.store.keys(f"{job.meeting_id}/")))
    with services.database.transaction() as db:
        meetings.lock(db, job.meeting_id)
        indexed = chunks.numbers(db, job.meeting_id)
        for chunk in stored:
            if (chunk.run, chunk.seq) not in indexed:
                chunks.save(db, chunk)
        unplaced = chunks.runs_with_unexamined(db, job.meeting_id)

    for index in unplaced:
        progress()
        run = Intake.of(services, job.meeting_id, index)
        opening = intake.opening(services, run.run)
        if recording := open_recording(run.run.mime_type, opening, final=True):
            run.place_waiting(recording.place)

    with services.database.transaction() as db:
        return MeetingSealed(meeting_id=job.meeting_id, runs=chunks.summary(db, job.meeting_id))
