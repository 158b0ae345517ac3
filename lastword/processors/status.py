"""Copy each meeting's status from Kafka to PostgreSQL, where the gateway reads it."""

import logging
import threading
from contextlib import closing, suppress

from confluent_kafka import KafkaException

from lastword.pulse import Pulse
from lastword.schemas.codec import Undecodable, decode
from lastword.schemas.commands import MeetingStatus
from lastword.schemas.topics import Group, Topic
from lastword.storage import meetings, tallies
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services

log = logging.getLogger(__name__)

BATCH = 500


def copy_statuses(services: Services, stop: threading.Event) -> None:
    pulse = Pulse(Group.STATUS)
    with closing(services.bus.consumer(Group.STATUS)) as consumer, pulse.watched():
        consumer.subscribe([services.bus.prefix + Topic.STATUS])
        while not stop.is_set():
            pulse.reads(consumer.assignment())
            if (first := consumer.poll(0.5)) is None:
                continue
            statuses = []
            for message in [first, *consumer.consume(BATCH, timeout=0)]:
                try:
                    statuses += [] if message.error() else [decode(message.value(), MeetingStatus)]
                except Undecodable:
                    log.error("skipped the status at %s:%s", message.partition(), message.offset())
            if _store(services, statuses, pulse, stop):
                with suppress(KafkaException):  # A repeat changes nothing.
                    consumer.commit(asynchronous=True)


def _store(
    services: Services, statuses: list[MeetingStatus], pulse: Pulse, stop: threading.Event
) -> bool:
    while True:
        pulse.beat()
        try:
            with services.database.transaction() as db:
                for status in statuses:
                    meetings.set_status(db, status)
                    tallies.note(db, status)
            return True
        except Unavailable:
            if stop.wait(1):
                return False
