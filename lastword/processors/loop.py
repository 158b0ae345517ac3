"""The one worker loop. One thread keeps Kafka membership and heartbeats; others run the jobs.

A command is committed once the stream processor knows that its job has started. From then on the
rules own the job, and send it again if this worker goes quiet. Left to Kafka's redelivery, a job
that kills workers would come back without end, and a rebalance would start a long one twice.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import Any

from confluent_kafka import Message as Delivery

from lastword.processors.inbox import Inbox
from lastword.processors.lanes import PATIENCE_S, Lanes, runs_alone
from lastword.processors.progress import HandBack, Progress
from lastword.pulse import Pulse
from lastword.schemas.codec import NewerSchema, Undecodable, decode
from lastword.schemas.commands import Command, MessageRejected
from lastword.schemas.events import Event, JobFailed, now_ms
from lastword.schemas.message import Message
from lastword.schemas.topics import Group, Topic
from lastword.schemas.vocabulary import Service
from lastword.storage.errors import NotFound, TooLate, Unavailable
from lastword.storage.services import Services

log = logging.getLogger(__name__)

# A job stores its result, and returns the event that reports it.
Job = Callable[[Any, Progress], Event | None]

POLL_S = 0.5
GLANCE_S = 0.02  # How soon an urgent command is seen while others are waiting for room.
DRAIN_S = 10  # How long a job may take to finish once the worker is told to stop.
# The pauses of a job that waits out an outage. After them it lets other jobs have a turn.
PAUSES_S = (1, 2, 2, *[5] * 11)


class Worker:
    def __init__(
        self,
        services: Services,
        group: Group,
        jobs: Mapping[Topic, Job],
        stop: threading.Event,
        at_once: int = 1,
    ) -> None:
        """`jobs` are in order of urgency. It runs up to `at_once` from each topic."""
        self._bus, self._settings = services.bus, services.settings
        self._group, self._stop, self._pulse = group, stop, Pulse(group)
        self._jobs, self._lanes = jobs, Lanes(list(jobs), at_once)
        self._threads = ThreadPoolExecutor(len(jobs) * at_once)
        self._running: set[Future[None]] = set()
        self._beat_at_s = 0.0

    def run(self) -> None:
        with (
            closing(self._bus.consumer(self._group)) as consumer,
            self._threads,
            self._pulse.watched(),
        ):
            inbox = Inbox(consumer, [self._bus.prefix + topic for topic in self._jobs])
            while not self._stop.is_set():
                self._pulse.reads(consumer.assignment())
                # No one wait ends both when a command comes and when a job makes room for one.
                self._attend(GLANCE_S if inbox else 0)
                inbox.fill(0 if inbox else POLL_S)
                self._start_jobs(inbox)
            recall_at_s = time.monotonic() + DRAIN_S
            while self._running:
                self._attend(POLL_S)
                inbox.fill(0)
                if time.monotonic() >= recall_at_s:
                    self._lanes.recall()

    def _start_jobs(self, inbox: Inbox) -> None:
        if self._stop.is_set() or not (admitted := list(self._admit(inbox))):
            return
        jobs = [(topic, progress) for topic, _, progress in admitted if progress]
        rejections = [_rejection(delivery) for _, delivery, progress in admitted if not progress]
        if self._deliver(*rejections, *(progress.report() for _, progress in jobs)):
            inbox.commit(delivery for _, delivery, _ in admitted)
            for topic, progress in jobs:
                self._running.add(self._threads.submit(self._work, self._jobs[topic], progress))
        else:
            for _, progress in jobs:
                self._lanes.leave(progress)

    def _admit(self, inbox: Inbox) -> Iterator[tuple[Topic, Delivery, Progress | None]]:
        """The commands that there is room for. One that cannot be decoded has no progress."""
        for topic in self._open_topics(inbox):
            while (delivery := inbox.oldest(self._bus.prefix + topic)) is not None:
                try:
                    command = decode(delivery.value(), Command)
                except NewerSchema as error:
                    log.error("stopping, to leave a command for another worker. %s", error)
                    self._stop.set()
                    return
                except Undecodable:
                    progress = None
                else:
                    if (progress := self._lanes.enter(topic, command)) is None:
                        if runs_alone(command):
                            return  # Less urgent jobs would keep the worker from ever being free.
                        break
                inbox.remove(delivery)
                yield topic, delivery, progress

    def _open_topics(self, inbox: Inbox) -> list[Topic]:
        """All of them, unless a command has long waited to run alone: then nothing else starts."""
        sent_ms = {}
        for topic in self._jobs:
            delivery = inbox.oldest(self._bus.prefix + topic)
            if delivery is not None and now_ms() - delivery.timestamp()[1] > PATIENCE_S * 1000:
                with suppress(Undecodable):
                    if runs_alone(decode(delivery.value(), Command)):
                        sent_ms[topic] = delivery.timestamp()[1]
        return [min(sent_ms, key=sent_ms.__getitem__)] if sent_ms else list(self._jobs)

    def _attend(self, timeout_s: float) -> None:
        done, self._running = wait(self._running, timeout_s, FIRST_COMPLETED)
        for work in done:
            work.result()
        if self._running:
            self._pulse.beat()  # A hung job is not a stall: the heartbeat deals with it.
        if time.monotonic() >= self._beat_at_s:
            self._beat_at_s = time.monotonic() + self._settings.dead_worker_s / 4
            self._heartbeat()

    def _heartbeat(self) -> None:
        reports = {progress: progress.report() for progress in self._lanes.in_hand()}
        deliveries = [self._bus.send(report) for report in reports.values()]
        overdue_ms = self._settings.overdue_s * 1000
        hung = [report for report in reports.values() if report.stalled_ms >= overdue_ms]
        if hung and not any(delivery.exception() for delivery in deliveries):
            log.error("exiting, since nothing else stops a hung job: %s", hung)
            with suppress(Unavailable):
                self._bus.publish(*(it.returned() for it in reports if reports[it] not in hung))
            os._exit(1)

    def _work(self, job: Job, progress: Progress) -> None:
        try:
            if result := self._attempt(job, progress.command, progress):
                self._deliver(result, progress=progress)
        finally:
            self._lanes.leave(progress)

    def _attempt(self, job: Job, command: Command, progress: Progress) -> Event | None:
        ids: dict[str, Any] = {k: getattr(command, k) for k in ("meeting_id", "job", "attempt")}
        started = time.monotonic()
        try:
            progress()  # It may have to give way before it begins.
            result = self._outwait(job, command, progress)
        except HandBack:
            return progress.returned()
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

    def _deliver(self, *messages: Message, progress: Progress | None = None) -> bool:
        """False only if Kafka is still away when the worker has to stop."""
        while True:
            self._pulse.beat()
            try:
                self._bus.publish(*messages)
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
