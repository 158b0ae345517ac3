"""The one worker loop. One thread keeps Kafka membership and heartbeats; another runs the jobs.

A command is committed once the stream processor knows that its job has started. From then on the
rules own the job, and send it again if this worker goes quiet. Left to Kafka's redelivery, a job
that kills workers would come back without end, and a rebalance would start a long one twice.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import Any

from confluent_kafka import Consumer, KafkaException
from confluent_kafka import Message as Delivery

from lastword.processors.inbox import Inbox
from lastword.processors.progress import HandBack, Progress
from lastword.pulse import Pulse
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.commands import Command, MessageRejected
from lastword.schemas.events import Event, JobFailed, JobReturned, JobRunning
from lastword.schemas.message import Message
from lastword.schemas.topics import Group, Topic
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import NotFound, TooLate, Unavailable
from lastword.storage.services import Services

log = logging.getLogger(__name__)

# A job stores its result, and returns the event that reports it.
Job = Callable[[Any, Progress], Event | None]

POLL_S = 0.5
DRAIN_S = 10  # How long a job may take to finish once the worker is told to stop.
# The pauses of a job that waits out an outage. After them it lets other jobs have a turn.
PAUSES_S = (1, 2, 2, *[5] * 11)


class Worker:
    def __init__(
        self, services: Services, group: Group, jobs: Mapping[Topic, Job], stop: threading.Event
    ) -> None:
        """It runs one job at a time, taking them from the topics in the order given."""
        self._bus, self._settings = services.bus, services.settings
        self._group, self._stop, self._pulse = group, stop, Pulse(group)
        self._jobs = {services.bus.prefix + topic: job for topic, job in jobs.items()}

    def run(self) -> None:
        with (
            closing(self._bus.consumer(self._group)) as consumer,
            ThreadPoolExecutor(1) as thread,
            self._pulse.watched(),
        ):
            inbox = Inbox(consumer, list(self._jobs))
            while not self._stop.is_set():
                self._pulse.reads(consumer.assignment())
                delivery = inbox.take(POLL_S)
                if delivery is not None and (progress := self._take_over(consumer, delivery)):
                    job = self._jobs[str(delivery.topic())]
                    self._attend(thread.submit(self._work, job, progress), progress, inbox)

    def _take_over(self, consumer: Consumer, delivery: Delivery) -> Progress | None:
        try:
            progress = Progress(decode(delivery.value(), Command))
        except Undecodable:
            progress = None
        if not self._deliver(progress.report() if progress else _rejection(delivery)):
            return None
        with suppress(KafkaException):  # It is then delivered again, and finds its work done.
            consumer.commit(message=delivery, asynchronous=False)
        return progress

    def _attend(self, work: Future[None], progress: Progress, inbox: Inbox) -> None:
        last_beat = last_wanted = time.monotonic()
        while wait([work], POLL_S).not_done:
            inbox.fill()
            self._pulse.beat()  # A hung job is not a stall: the heartbeat deals with it.
            now = time.monotonic()
            if now - last_beat >= self._settings.dead_worker_s / 4:
                last_beat = now
                self._heartbeat(progress.report())
            if not self._stop.is_set():
                last_wanted = now
            elif now - last_wanted >= DRAIN_S:
                progress.recall()
        work.result()

    def _heartbeat(self, report: JobRunning) -> None:
        delivery = self._bus.send(report)
        if report.stalled_ms >= self._settings.overdue_s * 1000 and not delivery.exception():
            log.error("exiting, since nothing else stops a hung job: %s", report)
            os._exit(1)

    def _work(self, job: Job, progress: Progress) -> None:
        if result := self._attempt(job, progress.command, progress):
            self._deliver(result, progress)

    def _attempt(self, job: Job, command: Command, progress: Progress) -> Event | None:
        ids: dict[str, Any] = {k: getattr(command, k) for k in ("meeting_id", "job", "attempt")}
        started = time.monotonic()
        try:
            result = self._outwait(job, command, progress)
        except HandBack:
            return JobReturned(**ids)
        except (NotFound, TooLate):
            log.info("dropped a job whose meeting no longer needs it", extra=ids)
            return None
        except Exception as error:
            log.exception("job failed", extra=ids)
            return JobFailed(**ids, error=type(error).__name__)
        log.info("job done in %.2f s", time.monotonic() - started, extra=ids)
        return result

    def _outwait(self, job: Job, command: Command, progress: Progress) -> Event | None:
        """An outage is waiting, not failing, however long it lasts."""
        for pause_s in PAUSES_S:
            try:
                return job(command, progress)
            except Unavailable as outage:
                if progress.waiting_for is not outage.service:
                    log.warning("%s of %s waits: %s", command.job, command.meeting_id, outage)
                progress(outage.service)
            if self._stop.wait(pause_s):
                break
        if progress.waiting_for is Service.RECOGNISER:
            self._stop.set()  # Only a new process mends some faults, such as a lost CUDA context.
        raise HandBack

    def _deliver(self, message: Message, progress: Progress | None = None) -> bool:
        """False only if Kafka is still away when the worker has to stop."""
        while True:
            self._pulse.beat()
            try:
                self._bus.publish(message)
                return True
            except Unavailable as outage:
                if self._stop.wait(PAUSES_S[0]):
                    return False
                if progress:
                    progress(outage.service)


def _rejection(delivery: Delivery) -> MessageRejected:
    return MessageRejected(
        meeting_id="",
        topic=str(delivery.topic()),
        partition=delivery.partition() or 0,
        offset=delivery.offset() or 0,
        reason=Undecodable.__name__,
    )
