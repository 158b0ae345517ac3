"""Cut an uploaded file into chunks, which then go the way of live audio.

The file is decoded once from start to end, since many formats cannot be sought accurately.
"""

from contextlib import suppress

from lastword import audio
from lastword.processors.progress import Progress
from lastword.schemas.commands import SplitUpload
from lastword.schemas.events import UploadSplit
from lastword.schemas.vocabulary import UploadProblem
from lastword.storage import meetings, runs
from lastword.storage.errors import Conflict, TooLate
from lastword.storage.intake import Intake, TooLong
from lastword.storage.services import Services


def split(services: Services, job: SplitUpload, progress: Progress) -> UploadSplit:
    with services.database.transaction() as db:
        if meetings.get(db, job.meeting_id).sealed:
            raise TooLate("This command is a repeat, and the file may be gone.")
    intake = Intake.of(services, job.meeting_id, job.run)
    assert intake.run.upload_key is not None

    last_seq, recording, problem = -1, None, None
    with services.store.open(intake.run.upload_key) as file:
        upload = audio.Upload(file, intake.room_ms)
        try:
            for seq, chunk in enumerate(upload):
                recording = recording or audio.Recording.open(audio.UPLOAD_MIME_TYPE, chunk)
                assert recording is not None
                with suppress(Conflict):  # An earlier attempt, on another FFmpeg, got this far.
                    intake.accept(seq, chunk, recording.place)
                last_seq = seq
                progress()
        except TooLong:
            problem = UploadProblem.TOO_LONG
    if upload.too_long:
        problem = UploadProblem.TOO_LONG
    elif upload.truncated:
        problem = UploadProblem.TRUNCATED

    with services.database.transaction() as db:
        runs.set_upload_problem(db, intake.run, problem)
    return UploadSplit(meeting_id=job.meeting_id, run=job.run, last_seq=last_seq)
