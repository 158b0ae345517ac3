"""A browser cannot put a header on a WebSocket, so it opens one with a single-use ticket.

The ticket travels as a subprotocol, since uvicorn and proxies write URLs to their logs:
`new WebSocket(url, ["lastword", "ticket." + ticket])`.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import APIRouter, WebSocket, WebSocketException, status
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from lastword.gateway import auth, origins
from lastword.gateway.access import Backend, Calling, ViewedMeetingId
from lastword.gateway.errors import RETRY_AFTER_S
from lastword.storage import meetings, participants, tickets
from lastword.storage.database import Connection
from lastword.storage.errors import Unavailable
from lastword.storage.participants import Role
from lastword.storage.tickets import Holder

PROTOCOL = "lastword"
TICKET_PREFIX = "ticket."
RECHECK_S = 60  # A revocation is announced, but an expiry is not.

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["recording"])


class Ticket(BaseModel):
    ticket: str
    expires_in_s: int = tickets.LIFETIME_S


@router.post("/tickets")
def issue_ticket(meeting_id: ViewedMeetingId, caller: Calling, services: Backend) -> Ticket:
    """A ticket that opens one of this meeting's WebSockets, once, on any gateway.

    A viewer's cannot record.
    """
    with services.database.transaction() as db:
        holder = Holder(caller.person, caller.credential)
        return Ticket(ticket=tickets.issue(db, meeting_id, holder))


@asynccontextmanager
async def admitted(
    websocket: WebSocket, meeting_id: str, needed: Role
) -> AsyncIterator[asyncio.Task[None]]:
    """Accept the socket or refuse the handshake. The task ends when its holder may stay no more."""
    if origins.is_foreign(websocket):
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION)
    door = _Door(websocket, meeting_id, needed)
    offered: list[str] = websocket.scope["subprotocols"]
    ticket = next((p.removeprefix(TICKET_PREFIX) for p in offered if p != PROTOCOL), "")
    try:
        holder = await run_in_threadpool(door.spend, ticket)
    except Unavailable:
        raise WebSocketException(status.WS_1013_TRY_AGAIN_LATER) from None
    if holder is None:
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION)
    await websocket.accept(PROTOCOL if PROTOCOL in offered else None)
    revoked = asyncio.create_task(door.until_revoked(holder))
    try:
        yield revoked
    finally:
        if not revoked.cancel():
            revoked.result()


class _Door:
    def __init__(self, websocket: WebSocket, meeting_id: str, needed: Role) -> None:
        self._meeting_id, self._needed = meeting_id, needed
        self._database, self._hub = websocket.app.state.services.database, websocket.app.state.hub
        self._credentials = auth.credentials(websocket)

    def spend(self, ticket: str) -> Holder | None:
        with self._database.statements() as db:
            holder = tickets.spend(db, self._meeting_id, ticket)
            return holder if holder and self._admits(db, holder) else None

    async def until_revoked(self, holder: Holder) -> None:
        async with self._hub.subscribe(holder.person) as news:
            while True:
                try:
                    if not await run_in_threadpool(self._may_stay, holder):
                        return
                except Unavailable:  # Nor can the socket read or store anything meanwhile.
                    await asyncio.sleep(RETRY_AFTER_S)
                    continue
                with suppress(TimeoutError):
                    await asyncio.wait_for(anext(news), RECHECK_S)

    def _may_stay(self, holder: Holder) -> bool:
        """An erased meeting has nothing left to hide, and its sockets say that it is gone."""
        with self._database.statements() as db:
            return self._admits(db, holder) or meetings.was_erased(db, self._meeting_id)

    def _admits(self, db: Connection, holder: Holder) -> bool:
        if holder.credential and not self._credentials.is_good(db, holder.credential):
            return False
        role = participants.role_of(db, self._meeting_id, holder.person)
        return role is not None and role.covers(self._needed)
