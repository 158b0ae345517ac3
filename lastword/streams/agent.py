"""The Faust agent: it feeds events to `decide` and makes the outcome durable.

Faust's defaults lose events: it acknowledges one whose agent raised, only logs a failed send, and
does not wait for the changelog. So the agent works on raw bytes and keeps a strict order: deliver
the commands, write the changelog, update the table, acknowledge. A crash at any point repeats
work and never skips it. Any surprise ends the process, since a restarted agent would carry on
past the event that it dropped.
"""

import asyncio
import logging
import os
from collections.abc import Awaitable, Iterable
from typing import Any

import faust
from faust.types import EventT
from faust.types import Message as Delivery

from lastword.schemas.codec import decode, encode
from lastword.schemas.commands import Alert, JobGivenUp, MessageRejected
from lastword.schemas.events import Event, Tick, now_ms
from lastword.schemas.message import Message
from lastword.schemas.settings import Settings
from lastword.schemas.topics import Topic, key_of, topic_of
from lastword.streams.alarms import Alarms
from lastword.streams.meeting import Meeting, Policy, decide
from lastword.streams.offsets import OffsetGuard

log = logging.getLogger(__name__)

BATCH = 200
TICK_S = 0.25
SEND_TIMEOUT_S = 30


class MeetingAgent:
    def __init__(self, app: faust.App, settings: Settings, guard: OffsetGuard) -> None:
        self._app, self._guard = app, guard
        self._prefix = settings.kafka_prefix
        self._policy = Policy.of(settings)
        self._alarms = Alarms()
        self._inbox: asyncio.Queue[EventT[bytes]] = asyncio.Queue(BATCH)
        changelog = app.topic(self._prefix + Topic.TABLE, acks=False, allow_empty=True)
        self._table = app.Table("meetings", changelog_topic=changelog, value_type=bytes)
        self._rows: Any = self._table.data  # Bypasses Faust's fire-and-forget changelog write.

        events = app.topic(self._prefix + Topic.EVENTS, allow_empty=True)
        app.agent(events, name="meetings", concurrency=1)(self._receive)
        app.on_rebalance_complete.connect(self._recovered)

    async def run(self) -> None:
        await _or_exit(asyncio.gather(self._decide_forever(), self._tick_forever()))

    async def _receive(self, stream: Any) -> None:
        async def receive() -> None:
            async for event in stream.noack().events():
                await self._inbox.put(event)

        await _or_exit(receive())

    async def _decide_forever(self) -> None:
        # A batch is whatever came in during the last one: no delay when idle, few writes when busy.
        while True:
            batch = [await self._inbox.get()]
            batch += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
            await self._apply([event.message for event in batch])
            for event in batch:
                event.ack()

    async def _apply(self, batch: list[Delivery]) -> None:
        changed: dict[str, Meeting] = {}
        messages: list[Message] = []
        for delivery in batch:
            await self._guard.admit(delivery.topic, delivery.partition, delivery.offset)
            messages += self._decide(delivery, changed)

        await self._publish(messages)
        rows = [(meeting, encode(meeting)) for meeting in changed.values()]
        await self._send((Topic.TABLE, m.id.encode(), row, m.log_partition) for m, row in rows)
        for meeting, row in rows:
            self._rows[meeting.id.encode()] = row
            self._alarms.set(meeting)

    def _decide(self, delivery: Delivery, changed: dict[str, Meeting]) -> list[Message]:
        meeting_id = ""
        try:
            event = decode(delivery.value, Event)
            meeting_id = event.meeting_id
            if delivery.key != key_of(event):
                raise ValueError("the key is not the meeting's, so it may be on another partition")
            meeting = changed.get(meeting_id) or self._row(meeting_id)
            if meeting and delivery.offset <= meeting.log_offset:
                return []
            meeting, messages = decide(meeting, event, self._policy)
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
        return messages

    def _row(self, meeting_id: str) -> Meeting | None:
        row = self._rows.get(meeting_id.encode())
        return decode(row, Meeting) if row else None

    async def _recovered(self, *_: Any, **__: Any) -> None:
        # Faust clears its queues after it has resumed fetching, and so drops events (its issue
        # 596). Stopping the flow here keeps the fetcher still until they have been cleared.
        self._app.consumer.stop_flow()
        for row in self._rows.values():
            self._alarms.set(decode(row, Meeting))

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


async def _or_exit(work: Awaitable[object]) -> None:
    try:
        await work
    except Exception:
        log.exception("exiting, to start again from the last committed event")
        os._exit(1)
