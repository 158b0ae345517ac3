"""A browser cannot put a header on a WebSocket, so it opens one with a single-use ticket.

The ticket travels as a subprotocol, since uvicorn and proxies write URLs to their logs:
`new WebSocket(url, ["lastword", "ticket." + ticket])`.
"""

from urllib.parse import urlsplit

from fastapi import APIRouter, Response, WebSocket, WebSocketException, status
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from lastword.gateway.access import Backend, MeetingId, User
from lastword.storage import tickets
from lastword.storage.errors import Unavailable
from lastword.storage.services import Services

PROTOCOL = "lastword"
TICKET_PREFIX = "ticket."

router = APIRouter(prefix="/api/meetings/{meeting_id}", tags=["recording"])


class Ticket(BaseModel):
    ticket: str
    expires_in_s: int = tickets.LIFETIME_S


@router.post("/tickets")
def issue_ticket(meeting_id: MeetingId, user: User, services: Backend, answer: Response) -> Ticket:
    """A ticket that opens one of this meeting's WebSockets, once, on any gateway."""
    answer.headers["Cache-Control"] = "no-store"
    with services.database.transaction() as db:
        return Ticket(ticket=tickets.issue(db, meeting_id, user))


async def redeem(websocket: WebSocket, meeting_id: str) -> str:
    """Accept the socket and return its user, or refuse the handshake. Call it, or depend on it."""
    origin = websocket.headers.get("origin")
    if origin is not None and urlsplit(origin).netloc != websocket.url.netloc:
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION)
    offered: list[str] = websocket.scope["subprotocols"]
    ticket = next((p.removeprefix(TICKET_PREFIX) for p in offered if p != PROTOCOL), "")
    try:
        user = await run_in_threadpool(_spend, websocket.app.state.services, meeting_id, ticket)
    except Unavailable:
        raise WebSocketException(status.WS_1013_TRY_AGAIN_LATER) from None
    if user is None:
        raise WebSocketException(status.WS_1008_POLICY_VIOLATION)
    await websocket.accept(PROTOCOL if PROTOCOL in offered else None)
    return user


def _spend(services: Services, meeting_id: str, ticket: str) -> str | None:
    with services.database.transaction() as db:
        return tickets.spend(db, meeting_id, ticket)
