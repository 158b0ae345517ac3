"""The socket of a page that has a meeting open.

The page sends `{"captions": true}` or `false`. The gateway sends `{"type": "changed"}`, first of
all and whenever the meeting is worth reading again; `{"type": "captions", "captions": [...]}`,
always the whole list; and `{"type": "alive"}`, since a script cannot see a WebSocket's pings.
"""

import asyncio
from contextlib import suppress
from uuid import uuid4

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError

from lastword.gateway import tickets
from lastword.gateway.hub import Subscription
from lastword.gateway.timeline import Timeline
from lastword.storage import live, runs
from lastword.storage.errors import Unavailable
from lastword.storage.live import News
from lastword.storage.participants import Role
from lastword.storage.services import Services

BEAT_S = live.WATCH_FOR.total_seconds() / 3
ASK_EVERY_S = 0.1  # Each request costs a query.

router = APIRouter()


class Request(BaseModel):
    captions: bool


@router.websocket("/api/meetings/{meeting_id}/watch")
async def watch_meeting(websocket: WebSocket, meeting_id: str) -> None:
    async with (
        tickets.admitted(websocket, meeting_id, Role.VIEWER) as revoked,
        websocket.app.state.hub.subscribe(meeting_id, News) as subscription,
    ):
        watcher = Watcher(websocket, meeting_id, subscription)
        with suppress(WebSocketDisconnect):
            try:
                await watcher.run(until=revoked)
                if revoked.done():
                    await websocket.close(status.WS_1008_POLICY_VIOLATION)
            except ValidationError:
                await websocket.close(status.WS_1003_UNSUPPORTED_DATA, "That is not a request.")
            except Unavailable as error:
                await websocket.close(status.WS_1013_TRY_AGAIN_LATER, str(error))


class Watcher:
    def __init__(self, websocket: WebSocket, meeting_id: str, subscription: Subscription) -> None:
        self._websocket, self._meeting_id, self._subscription = websocket, meeting_id, subscription
        self._services: Services = websocket.app.state.services
        self._id = uuid4()
        self._wants_captions = False

    async def run(self, until: asyncio.Task[None]) -> None:
        self._subscription.tell(News.CHANGED)
        tasks = [asyncio.create_task(job()) for job in (self._listen, self._pass_on, self._beat)]
        try:
            done, _ = await asyncio.wait([*tasks, until], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if self._wants_captions:
                self._wants_captions = False
                await run_in_threadpool(self._register)

    async def _listen(self) -> None:
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            self._wants_captions = Request.model_validate_json(message.get("text") or "").captions
            await run_in_threadpool(self._register)
            self._subscription.tell(News.CAPTIONS)
            await asyncio.sleep(ASK_EVERY_S)

    async def _pass_on(self) -> None:
        async for message in self._subscription:
            if message["type"] == News.CHANGED:
                await self._websocket.send_json(message)
            elif self._wants_captions:
                captions = await run_in_threadpool(self._captions)
                await self._websocket.send_json({**message, "captions": captions})

    async def _beat(self) -> None:
        processes = self._websocket.app.state.watch
        while True:
            absent = processes.absent
            await asyncio.sleep(BEAT_S)
            await self._websocket.send_json({"type": "alive"})
            if processes.absent != absent:  # The meeting's notices name them.
                self._subscription.tell(News.CHANGED)
            if self._wants_captions:
                await run_in_threadpool(self._register)

    def _register(self) -> None:
        with self._services.database.transaction() as db:
            if self._wants_captions and self._services.settings.captions:
                live.watch(db, self._meeting_id, self._id)
            else:
                live.unwatch(db, self._id)

    def _captions(self) -> list[dict[str, int | str]]:
        with self._services.database.snapshot() as db:
            its_runs = Timeline(runs.of(db, self._meeting_id), [], complete=False).runs()
            captions = live.captions(db, self._meeting_id)
        return [
            {
                "start_ms": its_runs[caption.run].offset_ms + caption.start_ms,
                "end_ms": its_runs[caption.run].offset_ms + caption.end_ms,
                "text": caption.text,
            }
            for caption in captions
        ]
