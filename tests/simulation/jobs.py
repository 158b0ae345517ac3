"""What each processor does to storage. Each returns its result, or None if it comes too late."""

from lastword.schemas import commands, events
from lastword.schemas.vocabulary import GapCause, MinutesProblem, SpeakersProblem
from lastword.storage.transcripts import GapRow, WindowRow
from tests.simulation.clock import SECOND
from tests.simulation.faults import Fault, Part
from tests.simulation.spans import joined, within, without
from tests.simulation.storage import Chunk, Transcript
from tests.simulation.truth import Harm


def split(worker):
    world, index = worker.world, worker.command.run
    run = world.storage.runs[index]
    for chunk in run.upload:
        yield from worker.spend(50)
        yield from worker.reach_kafka()
        if world.storage.sealed:
            return None
        world.storage.objects.add(chunk)
        run.chunks[chunk.seq] = chunk
        world.gateway.tell_of(chunk)
        worker.beat()
    return world.event(events.UploadSplit, run=index, last_seq=run.upload[-1].seq)


def transcribe(worker):
    world, job, storage = worker.world, worker.command, worker.world.storage
    which = {"run": job.run, "window": job.window, "revision": job.revision}
    if not storage.has_transcript(**which):
        transcript = _hear(storage, job)
        yield from worker.busy()
        if storage.work_is_closed:
            return None
        if not storage.has_transcript(**which):
            world.truth.transcribed(transcript)
            if not world.faults.strikes(Fault.FAILOVER, job):  # It loses what was committed.
                storage.store(transcript)
    return world.event(events.WindowTranscribed, **which)


def _hear(storage, job):
    chunks = storage.runs[job.run].chunks.values()
    audio = joined((c.start_ms, c.end_ms) for c in chunks if c.seq <= job.through_seq)
    start_ms = storage.cut_ms(job.run, job.window)
    if job.is_tail:
        end_ms = max(start_ms, audio[-1][1] if audio else 0)
    else:
        end_ms = storage.cut_ms(job.run, job.window + 1)
    holes = [GapRow(*hole, GapCause.AUDIO_MISSING) for hole in without([(start_ms, end_ms)], audio)]
    row = WindowRow(job.run, job.window, job.revision, start_ms, end_ms, holes)
    return Transcript(row, within(audio, start_ms, end_ms))


def seal(worker):
    world, storage = worker.world, worker.world.storage
    if worker.waited:
        return worker.report(events.JobReturned)
    if storage.erased:
        return None
    if any(run.upload for run in storage.runs[worker.command.runs :]):
        yield from worker.spend(SECOND)
        return worker.report(events.JobReturned)
    storage.seal()
    yield from worker.busy()
    for chunk in storage.objects:
        if isinstance(chunk, Chunk):
            storage.runs[chunk.run].chunks[chunk.seq] = chunk
    for run in storage.runs:
        run.placed = True
    stored = [
        events.StoredRun(
            run=index, chunks=len(run.chunks), highest_seq=max(run.chunks), end_ms=run.duration_ms
        )
        for index, run in enumerate(storage.runs)
        if run.chunks
    ]
    return world.event(events.MeetingSealed, runs=stored)


def _derive(worker, name):
    """Make something of the audio that has to be deleted with it."""
    yield from worker.busy()
    if not worker.world.storage.work_is_closed:
        worker.world.storage.objects.add(name)
    return not worker.world.storage.work_is_closed


def embed(worker):
    yield from _derive(worker, worker.command.job)


def assemble(worker):
    if (yield from _derive(worker, "assembled")):
        return worker.world.event(events.AudioAssembled, offsets_ms=[0] * worker.command.runs)
    return None


def submit(worker):
    world, job = worker.world, worker.command
    yield from worker.busy()
    if world.storage.work_is_closed:
        return None
    if world.faults.down_ms(Part.MODEL):
        return _diarizer_away(worker)
    world.pyannoteai.submit(job.job)
    yield from worker.spend(SECOND)  # Its webhook may get in first.
    return world.event(events.DiarizationSubmitted, submission=job.job)


def _diarizer_away(worker):
    worker.world.truth.model_was_away(worker.command)
    return worker.report(events.DiarizerAway)


def diarize(worker):
    world, submission = worker.world, worker.command.submission
    yield from worker.busy()
    if world.storage.work_is_closed:
        return None
    if submission and world.faults.down_ms(Part.MODEL):
        return _diarizer_away(worker)
    if submission and not world.pyannoteai.is_settled(submission):
        return world.event(events.Diarized, speakers=0, problem=SpeakersProblem.FAILED)
    world.truth.diarized()
    return world.event(events.Diarized, speakers=world.rng.randrange(4))


def write_minutes(worker):
    world, job = worker.world, worker.command
    yield from worker.busy()
    if world.faults.down_ms(Part.MODEL):
        world.truth.model_was_away(job)
        return worker.report(events.MinutesFailed, problem=MinutesProblem.UNREACHABLE, hint="")
    if world.faults.strikes(Fault.JOB_RAISES, job):
        world.truth.harm(job, Harm.ERROR)
        problem = world.rng.choice((MinutesProblem.QUOTA, MinutesProblem.EMPTY))
        return worker.report(events.MinutesFailed, problem=problem, hint="")
    return world.event(events.MinutesWritten, request=job.request)


def delete(worker):
    job, storage = worker.command, worker.world.storage
    least = {(window.run, window.window): window.revision for window in job.redone}
    missing = [
        window
        for run, count in enumerate(job.windows)
        for window in (events.WindowRef(run=run, window=number) for number in range(count))
        if window not in job.lost
        and (
            not storage.has_transcript(run, window.window, least.get((run, window.window), 0))
            or storage.has_transcript(run, window.window, job.revisions[run] + 1)
        )
    ]
    if missing and not storage.work_is_closed:
        return worker.report(events.DeletionRefused, missing=missing)
    storage.seal()
    if job.spare_chunks:
        storage.trimmed = True
        yield from worker.busy()
        storage.objects = {kept for kept in storage.objects if isinstance(kept, Chunk)}
        return worker.world.event(events.AudioTrimmed, job=job.job)
    storage.released = True
    yield from worker.busy()
    storage.objects.clear()
    return worker.world.event(events.AudioDeleted)


def deliver(worker):
    """The receiver's refusals are among the errors that any job can meet."""
    world, job = worker.world, worker.command
    yield from worker.busy()
    if world.storage.erased:
        return None
    if not (
        world.storage.status and world.storage.status.version >= job.announcement.status_version
    ):
        return worker.report(events.JobReturned)
    world.truth.delivered[job.job] = job.announcement
    return world.event(events.WebhookDelivered, job=job.job)


_STORAGE = (Part.DATABASE, Part.STORE)
_TRANSCRIBE = transcribe, (*_STORAGE, Part.RECOGNISER)

# Each command's job, and the parts that it has to wait for.
JOBS = {
    commands.SplitUpload: (split, _STORAGE),
    commands.TranscribeWindow: _TRANSCRIBE,
    commands.TranscribeUploadWindow: _TRANSCRIBE,
    commands.FinalizeWindow: _TRANSCRIBE,
    commands.SealMeeting: (seal, _STORAGE),
    commands.EmbedVoices: (embed, _STORAGE),
    commands.AssembleAudio: (assemble, (Part.STORE,)),
    commands.SubmitDiarization: (submit, _STORAGE),
    commands.Diarize: (diarize, _STORAGE),
    commands.GenerateMinutes: (write_minutes, (Part.DATABASE,)),
    commands.DeleteAudio: (delete, _STORAGE),
    commands.DeliverWebhook: (deliver, (Part.DATABASE,)),
}
