"""A recorder and its owner."""

from lastword.schemas import events
from tests.simulation.clock import HOUR, MINUTE, SECOND
from tests.simulation.faults import Fault, Part
from tests.simulation.storage import Chunk, Run


def hold_meeting(world):
    rng, storage, gateway = world.rng, world.storage, world.gateway
    world.faults.plan_outages(within_ms=5 * MINUTE)
    confirm = rng.random() < 0.5
    gateway.announce(
        events.MeetingCreated,
        window_ms=world.policy.window_ms,
        confirm_speakers=confirm,
        keep_audio_ms=world.keep_audio_ms,
    )
    if rng.random() < 0.08:
        world.clock.start(_erase(world), world.faults.span_ms(10 * SECOND, HOUR))

    for _ in range(rng.choice((0, 1, 1, 1, 2, 3))):
        yield from _pause(world)
        if storage.ended:
            return
        yield from _record(world)
        if rng.random() < 0.7:
            yield from _close(world, events.RunClosed, run=len(storage.runs) - 1)

    world.faults.plan_outages(within_ms=30 * SECOND)  # The end is where most can go wrong.
    ending = rng.choices(("end", "upload", "walk away"), (7, 2, 1))[0]
    if ending == "end":
        yield from _close(world, events.EndRequested)
        storage.ended = True
    elif ending == "upload":
        yield from _pause(world)
        if not storage.ended:
            _upload(world)
    yield from _review(world)


def _pause(world):
    """Some end just as the watchdog ends the meeting."""
    pause_ms = world.rng.choices((0, 10 * MINUTE, world.policy.idle_meeting_ms), (6, 2, 2))[0]
    yield pause_ms + world.faults.span_ms(1, 20 * SECOND)
    yield from world.faults.outwait(Part.DATABASE, Part.STORE)


def _chunks(world, run):
    """Some end exactly on a window's edge. They are long, which keeps their number down."""
    rng, window_ms = world.rng, world.policy.window_ms
    usual_ms = min(30 * SECOND, window_ms // rng.choice((1, 2, 3, 6)))
    jitter_ms = rng.choice((0, usual_ms // 2))
    chunks, at_ms = [], 0
    for seq in range(rng.choice((0, 1, 2, 4, 6, 9, 13))):
        chunks.append(Chunk(run, seq, at_ms, at_ms + usual_ms - rng.randint(0, jitter_ms)))
        at_ms = chunks[-1].end_ms
    return chunks


def _record(world):
    run, index = Run(), len(world.storage.runs)
    world.storage.runs.append(run)
    world.gateway.announce(events.RunOpened, run=index)
    world.last_recorded_seq = None
    for chunk in _chunks(world, index):
        yield chunk.end_ms - chunk.start_ms
        world.last_recorded_seq = chunk.seq
        if not world.faults.strikes(Fault.CHUNK_LOST, chunk):
            late = world.faults.strikes(Fault.CHUNK_LATE, chunk)
            delay_ms = world.faults.span_ms(SECOND, 30 * MINUTE) if late else 0
            world.clock.start(_send(world, chunk), delay_ms)


def _send(world, chunk):
    while (acknowledged := (yield from world.gateway.put(chunk))) is None:
        yield world.faults.span_ms(SECOND, 20 * MINUTE)
    if acknowledged:
        world.truth.acknowledged.add(chunk)


def _close(world, kind, **fields):
    """Another device, or a recorder that has crashed, cannot name the last chunk."""
    yield from world.faults.outwait(Part.DATABASE)
    last_seq = world.last_recorded_seq if world.rng.random() < 0.7 else None
    if world.storage.runs and last_seq is not None:
        world.storage.runs[-1].last_seq = last_seq
    world.gateway.announce(kind, last_seq=last_seq, **fields)


def _upload(world):
    storage, index = world.storage, len(world.storage.runs)
    chunks = _chunks(world, index) or [Chunk(index, 0, 0, 1)]
    storage.runs.append(Run(upload=chunks, placed=True))
    storage.objects.add("upload")
    storage.ended = True
    world.truth.note_audio()
    world.truth.acknowledged.update(chunks)
    world.gateway.announce(events.UploadStored, run=index)


def _review(world):
    """Buttons are pressed at any time, also when they should do nothing."""
    buttons = (events.SpeakersConfirmed, events.MinutesRequested, events.MeetingConfirmed)
    buttons += (events.MeetingEdited, events.AudioAbandoned)
    for request, kind in enumerate(world.rng.sample(buttons, world.rng.choice((0, 0, 1, 2))), 1):
        yield world.faults.span_ms(SECOND, 2 * HOUR)
        yield from world.faults.outwait(Part.DATABASE)
        if not world.storage.ended:
            return
        if kind is events.AudioAbandoned:
            world.storage.seal()
            world.truth.give_up()
        if kind is events.MeetingConfirmed:
            world.truth.confirm()
        fields = {"request": request} if kind is events.MinutesRequested else {}
        world.gateway.announce(kind, **fields)


def _erase(world):
    yield from world.faults.outwait(Part.DATABASE)
    world.storage.seal()
    world.storage.erased = world.storage.released = True
    world.truth.give_up()
    world.gateway.announce(events.MeetingErased)
