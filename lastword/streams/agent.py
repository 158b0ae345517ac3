"""The Faust agent: it feeds events to `decide` and makes the outcome durable.

Faust's defaults lose events: it acknowledges one whose agent raised, only logs a failed send, and
does not wait for the changelog. So the agent works on raw bytes and keeps a strict order: deliver
the commands, update the table, write the changelog, acknowledge. A crash at any point repeats
work and never skips it. Any surprise ends the process, since a restarted agent would carry on
past the event that it dropped.

Only the changelog is fenced. The same events give the same commands, so those of a worker that has
lost its partitions are repeats, and the offsets that it commits are of rows that were written.
"""

import asyncio
import logging
import os
from collections.abc import Awaitable, Iterable
from typing import Any

import faust
from faust.types import EventT
from faust.types import Message as Delivery

from lastword.schemas.codec import NewerSchema, decode, encode
from lastword.schemas.commands import Alert, JobGivenUp, MessageRejected
from lastword.schemas.events import Event, Tick, now_ms
from lastword.schemas.message import Message
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Topic, key_of, topic_of
from lastword.streams.alarms import Alarms
from lastword.streams.meeting import Meeting, Policy, decide
from lastword.streams.offsets import OffsetGuard
from lastword.streams.policies import PolicyRecord
from lastword.streams.pulse import keep_pulse
from lastword.streams.table import MeetingTable

log = logging.getLogger(__name__)

BATCH = 200
TICK_S = 0.25
# A transaction costs the broker five writes to its disk, whatever it holds. Nothing waits for the
# changelog but a rebalance, and a crash repeats the events that it had yet to take in.
CHANGELOG_REST_S = 0.5
UNACKNOWLEDGED = 5_000
SEND_TIMEOUT_S = 30


class MeetingAgent:
    def __init__(self, app: faust.App, settings: Settings, guard: OffsetGuard) -> None:
        self._app, self._guard = app, guard
        self._prefix = settings.kafka_prefix
        self._policy = Policy.of(settings)
        self._policies = PolicyRecord(self._policy)
        self._alarms = Alarms()
        self._inbox: asyncio.Queue[EventT[bytes]] = asyncio.Queue(BATCH)
        self._decided: asyncio.Queue[EventT[bytes]] = asyncio.Queue(UNACKNOWLEDGED)
        self._table = MeetingTable(app, self._prefix + Topic.TABLE)
        app.tables.add(self._table)

        events = app.topic(self._prefix + Topic.EVENTS, allow_empty=True)
        app.agent(events, name="meetings", concurrency=1)(self._receive)
        app.on_rebalance_complete.connect(self._recovered)

    async def run(self) -> None:
        loops = self._decide_forever(), self._acknowledge_forever(), self._tick_forever()
        await _or_exit(asyncio.gather(*loops, keep_pulse(self._app, self._table)))

    async def _receive(self, stream: Any) -> None:
        async def receive() -> None:
            async for event in stream.noack().events():
                await self._inbox.put(event)

        await _or_exit(receive())

    async def _decide_forever(self) -> None:
        while True:
            batch = await _batch(self._inbox)
            await self._apply([event.message for event in batch])
            for event in batch:
                await self._decided.put(event)

    async def _acknowledge_forever(self) -> None:
        # Apart from the deciding, so that no command waits for the last batch's transaction.
        while True:
            batch = await _batch(self._decided)
            await self._table.flush()
            for event in batch:
                event.ack()
            await asyncio.sleep(CHANGELOG_REST_S)

    async def _apply(self, batch: list[Delivery]) -> None:
        changed: dict[str, Meeting] = {}
        messages: list[Message] = []
        for delivery in batch:
            await self._guard.admit(delivery.topic, delivery.partition, delivery.offset)
            if delivery.partition not in self._table.owned:
                raise LookupError(f"the rows of partition {delivery.partition} are not here")
            messages += self._decide(delivery, changed)

        await self._send(self._policies.take())
        await self._publish(messages)
        for meeting in changed.values():
            self._table.put(meeting)
            self._alarms.set(meeting)

    def _decide(self, delivery: Delivery, changed: dict[str, Meeting]) -> list[Message]:
        meeting_id = ""
        try:
            event = decode(delivery.value, Event)
            meeting_id = event.meeting_id
            if delivery.key != key_of(event):
                raise ValueError("the key is not the meeting's, so it may be on another partition")
            meeting = changed.get(meeting_id) or self._table.row(meeting_id)
            if meeting and delivery.offset <= meeting.log_offset:
                return []
            meeting, messages = decide(meeting, event, self._policy)
        except NewerSchema:
            raise
        except Exception as error:  # One bad event must not stop every meeting on its partition.
            log.exception("rejected the event at %s:%s", delivery.partition, delivery.offset)
            rejected = MessageRejected(
                meeting_id=meeting_id,
                topic=delivery.topic,
                partition=delivery.partition,
                offset=delivery.offset,
                reason=type(error).__name__,
            )
            return [rejected]
        meeting.log_partition, meeting.log_offset = delivery.partition, delivery.offset
        changed[meeting_id] = meeting
        self._policies.note(meeting_id, delivery.partition, delivery.offset)
        return messages

    async def _recovered(self, *_: Any, **__: Any) -> None:
        # Faust clears its queues after it has resumed fetching, and so drops events (its issue
        # 596). Stopping the flow here keeps the fetcher still until they have been cleared.
        self._app.consumer.stop_flow()
        self._policies.forget()
        for meeting in self._table.rows():
            self._alarms.set(meeting)

    async def _tick_forever(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            if not self._app.rebalancing:
                owned = {where.partition for where in self._app.assignor.assigned_actives()}
                await self._publish(
                    [Tick(meeting_id=m) for m in self._alarms.ring(now_ms(), owned)]
                )

    async def _publish(self, messages: list[Message]) -> None:
        await self._send((topic_of(m), key_of(m), encode(m), None) for m in messages)
        for message in messages:
            if isinstance(message, Alert | JobGivenUp):
                log.warning("%s", message)

    async def _send(self, records: Iterable[tuple[Topic, bytes, bytes, int | None]]) -> None:
        async with asyncio.timeout(SEND_TIMEOUT_S):
            sent = [
                await self._app.producer.send(self._prefix + topic, key, value, at, None, None)
                for topic, key, value, at in records
            ]
            await asyncio.gather(*sent)


async def _batch(queue: asyncio.Queue[EventT[bytes]]) -> list[EventT[bytes]]:
    """Whatever came in during the last one: no delay when idle, few writes when busy."""
    first = await queue.get()
    return [first, *(queue.get_nowait() for _ in range(queue.qsize()))]


async def _or_exit(work: Awaitable[object]) -> None:
    try:
        await work
    except Exception:
        log.exception("exiting, to start again from the last committed event")
        os._exit(1)
