"""A recorder's WebSocket: chunks in, acknowledgements out. docs/recording.md has the protocol."""

import asyncio
import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status
from fastapi.concurrency import run_in_threadpool

from lastword.gateway import tickets
from lastword.gateway.errors import RETRY_AFTER_S, STATUS_OF
from lastword.gateway.requests import MAX_SEQ, RunIndex
from lastword.storage import meetings, runs
from lastword.storage.errors import NotFound, Unavailable
from lastword.storage.participants import Role
from lastword.storage.services import Services

HEAD = struct.Struct(">II")  # The chunk's number, and its capture offset.
REFUSALS = STATUS_OF | {Unavailable: 503}

log = logging.getLogger(__name__)
router = APIRouter()


class HandOver:
    """Lets a stopping gateway answer the chunks in hand. uvicorn would just cut the sockets."""

    def __init__(self) -> None:
        self.begun = asyncio.Event()
        self._sockets: set[asyncio.Future[None]] = set()

    @contextmanager
    def waits(self) -> Iterator[None]:
        closed = asyncio.get_running_loop().create_future()
        self._sockets.add(closed)
        try:
            yield
        finally:
            self._sockets.remove(closed)
            closed.set_result(None)

    async def run(self, timeout_s: float) -> None:
        self.begun.set()
        if self._sockets:
            log.info("Handing over %d recorders", len(self._sockets))
            await asyncio.wait(self._sockets, timeout=timeout_s)


@router.websocket("/api/meetings/{meeting_id}/runs/{run}/socket")
async def record(websocket: WebSocket, meeting_id: str, run: RunIndex) -> None:
    hand_over: HandOver = websocket.app.state.hand_over
    socket = _Socket(websocket, websocket.app.state.services, meeting_id, run)
    async with tickets.admitted(websocket, meeting_id, Role.EDITOR) as revoked:
        with hand_over.waits():
            async with asyncio.TaskGroup() as tasks:
                leaving = tasks.create_task(hand_over.begun.wait())
                flushing = tasks.create_task(socket.flush_when_closed())
                code = await socket.take_chunks(leaving, revoked)
                leaving.cancel()
                flushing.cancel()
            if code is not None:
                with suppress(WebSocketDisconnect, RuntimeError):
                    await websocket.close(code)


@dataclass(frozen=True)
class _Socket:
    websocket: WebSocket
    services: Services
    meeting_id: str
    run: int

    async def take_chunks(
        self, leaving: asyncio.Task[Any], revoked: asyncio.Task[Any]
    ) -> int | None:
        """One at a time, so the rest wait in the network. Returns the code to close with."""
        while not (leaving.done() or revoked.done()):
            receiving = asyncio.create_task(self.websocket.receive())
            await asyncio.wait([receiving, leaving, revoked], return_when=asyncio.FIRST_COMPLETED)
            if receiving.cancel():
                break
            message = receiving.result()
            if message["type"] == "websocket.disconnect":
                return None
            frame = message.get("bytes") or b""
            if len(frame) < HEAD.size or HEAD.unpack_from(frame)[0] > MAX_SEQ:
                return status.WS_1003_UNSUPPORTED_DATA
            await self._tell(await self._take(frame))
        return status.WS_1008_POLICY_VIOLATION if revoked.done() else status.WS_1012_SERVICE_RESTART

    async def flush_when_closed(self) -> None:
        async with self.websocket.app.state.hub.subscribe(self.meeting_id) as changes:
            while True:
                try:
                    is_open, ended = await run_in_threadpool(self._look)
                except Unavailable:
                    await asyncio.sleep(RETRY_AFTER_S)
                    continue
                except NotFound:  # The next chunk's refusal says so.
                    return
                if not is_open:
                    await self._tell({"type": "flush", "ended": ended})
                    return
                await anext(changes)

    async def _take(self, frame: bytes) -> dict[str, object]:
        seq, offset_ms = HEAD.unpack_from(frame)
        put = self.websocket.app.state.ingest.put
        try:
            await run_in_threadpool(put, self.meeting_id, self.run, seq, frame[HEAD.size :])
        except tuple(REFUSALS) as error:
            code = next(code for kind, code in REFUSALS.items() if isinstance(error, kind))
            return {"type": "refused", "seq": seq, "status": code, "detail": str(error)}
        return {"type": "ack", "seq": seq, "offset_ms": offset_ms}

    def _look(self) -> tuple[bool, bool]:
        with self.services.database.statements() as db:
            is_open = runs.get(db, self.meeting_id, self.run).open
            return is_open, not is_open and meetings.get(db, self.meeting_id).ended

    async def _tell(self, message: dict[str, object]) -> None:
        """A recorder that has gone will send its chunk again, and the next receive sees it gone."""
        with suppress(WebSocketDisconnect, RuntimeError):
            await self.websocket.send_json(message)
