"""The worker processes, and which queues each of them serves."""

import logging
import signal
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import partial

from lastword.processors import (
    audio_assemble,
    audio_delete,
    meeting_seal,
    minutes_generate,
    status,
    sweep,
    upload_split,
    webhook_deliver,
)
from lastword.processors.loop import Job, Worker
from lastword.processors.speech.recogniser import Recogniser
from lastword.schemas.settings import Settings
from lastword.schemas.topics import QUEUES, Group, Topic
from lastword.storage.services import Services, connect

log = logging.getLogger(__name__)

LOAD_RETRY_S = 30


def run(settings: Settings, name: str) -> None:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with connect(settings) as services:
        WORKERS[name](services, stop)


def transcribe_with(recogniser: Recogniser, services: Services, stop: threading.Event) -> None:
    from lastword.processors.window_transcribe import WindowTranscriber  # It loads a model too.

    jobs = dict.fromkeys(QUEUES[Group.RECOGNISER], WindowTranscriber(services, recogniser))
    Worker(services, Group.RECOGNISER, jobs, stop, recogniser.at_once).run()


def recogniser(services: Services, stop: threading.Event) -> None:
    """It takes no job until its model works, so the jobs wait or go to a worker whose does."""
    if services.settings.stt_url:  # All workers share the server, so none would do better.
        from lastword.processors.speech.outside import OutsideRecogniser

        transcribe_with(OutsideRecogniser(services.settings), services, stop)
        return
    from lastword.processors.speech.whisper import Whisper

    while not stop.is_set():
        try:
            whisper = Whisper(services.settings)
            whisper.check()
        except Exception as error:
            log.error("The recogniser cannot be loaded; the audio is kept until it can. %s", error)
            stop.wait(LOAD_RETRY_S)
        else:
            transcribe_with(whisper, services, stop)


def uploads(services: Services, stop: threading.Event) -> None:
    """A process of its own, since a whole file can take minutes to decode, or crash FFmpeg."""
    jobs: dict[Topic, Job] = {
        Topic.AUDIO_ASSEMBLE: partial(audio_assemble.assemble, services),
        Topic.UPLOAD_SPLIT: partial(upload_split.split, services),
    }
    Worker(services, Group.UPLOADS, jobs, stop).run()


def speakers(services: Services, stop: threading.Event) -> None:
    from lastword.processors.diarize import Diarizer

    diarizer = Diarizer(services)
    jobs: dict[Topic, Job] = {Topic.DIARIZE: diarizer.diarize, Topic.VOICE_EMBED: diarizer.embed}
    Worker(services, Group.SPEAKERS, jobs, stop).run()


def minutes(services: Services, stop: threading.Event) -> None:
    jobs = {Topic.MINUTES_GENERATE: partial(minutes_generate.generate, services)}
    Worker(services, Group.MINUTES, jobs, stop).run()


def housekeeping(services: Services, stop: threading.Event) -> None:
    """The short jobs, which should never queue behind a long one."""
    worker = Worker(
        services,
        Group.HOUSEKEEPING,
        {
            Topic.MEETING_SEAL: partial(meeting_seal.seal, services),
            Topic.AUDIO_DELETE: partial(audio_delete.delete, services),
        },
        stop,
    )
    # A loop of their own, so that a slow receiver never holds up a deletion.
    deliveries = {Topic.WEBHOOK_DELIVER: partial(webhook_deliver.deliver, services)}
    webhooks = Worker(services, Group.WEBHOOKS, deliveries, stop, webhook_deliver.AT_ONCE)
    with ThreadPoolExecutor() as threads:
        loops = [threads.submit(worker.run), threads.submit(webhooks.run)]
        loops.append(threads.submit(status.copy_statuses, services, stop))
        loops.append(threads.submit(sweep.keep_sweeping, services, stop))
        wait(loops, return_when=FIRST_COMPLETED)
        stop.set()
        for loop in loops:
            loop.result()


WORKERS: dict[str, Callable[[Services, threading.Event], None]] = {
    worker.__name__: worker for worker in (recogniser, uploads, speakers, minutes, housekeeping)
}
