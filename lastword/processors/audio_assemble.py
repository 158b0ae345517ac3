"""Join a meeting's runs into one Ogg, for an engine that needs the whole file."""

from collections.abc import Iterator

from lastword import audio
from lastword.processors.progress import Progress
from lastword.schemas.commands import AssembleAudio
from lastword.schemas.events import AudioAssembled
from lastword.storage import intake, meetings
from lastword.storage.chunks import Chunk
from lastword.storage.errors import TooLate
from lastword.storage.objects import Missing
from lastword.storage.services import Services
from lastword.storage.submissions import assembled_key


def assemble(services: Services, job: AssembleAudio, progress: Progress) -> AudioAssembled:
    """A repeat of the command can come when the work is done, and find chunks that are kept."""
    with services.database.transaction() as db:
        meetings.require_audio(db, job.meeting_id)
    writer = services.store.writer(assembled_key(job.meeting_id))

    def write(data: bytes) -> None:
        writer.write(data)
        progress()

    try:
        found = list(filter(None, map(Chunk.from_key, services.store.keys(f"{job.meeting_id}/"))))
        if not found:
            raise Missing
        offsets_ms = audio.assemble((_run(services, found, run) for run in range(job.runs)), write)
        # Under the meeting's lock, so the file cannot appear after a deletion.
        with services.database.transaction() as db:
            meetings.require_audio(db, job.meeting_id)
            writer.commit()
    except Missing:
        raise TooLate("The audio has been deleted.") from None
    finally:
        writer.abort()
    return AudioAssembled(meeting_id=job.meeting_id, offsets_ms=offsets_ms)


def _run(
    services: Services, found: list[Chunk], run: int
) -> tuple[audio.Recording | None, Iterator[tuple[int, bytes]]]:
    chunks = list({chunk.seq: chunk for chunk in found if chunk.run == run}.values())
    opening = intake.read(services, chunks[: intake.OPENING_CHUNKS])
    return audio.open_recording("", opening, final=True), intake.read(services, chunks)
