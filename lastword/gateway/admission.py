"""Overload is back-pressure: what would not fit in memory is told at once to come back.

Each kind of work has its own room, so that uploads cannot crowd out a recorder's chunks, and
nothing can crowd out a health check.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from enum import StrEnum
from typing import Any

from fastapi import HTTPException, status
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lastword.gateway.errors import RETRY_AFTER_S, try_again
from lastword.schemas.settings import Settings

MAX_JSON_BYTES = 1024**2
# A frame is read whole before anyone can refuse it. The page sends a larger chunk by HTTP.
MAX_FRAME_BYTES = 256 * 1024
ROOM_BYTES = 64 * 1024**2
LEAST_BYTES = 128 * 1024  # What a request is taken to need, however small its body.
CHECKS = 16
SPARE_CONNECTIONS = 3000
SILENCE_S = 60  # A client that vanishes in mid-body would otherwise keep its room for good.

BUSY = "The gateway is busy. Try again shortly."


class Kind(StrEnum):
    CHUNK = "chunk"
    UPLOAD = "upload"
    SOCKET = "socket"
    CHECK = "check"
    OTHER = "other"


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, refusals: Counter[Kind]) -> None:
        self._app, self._refusals = app, refusals
        self._largest = {Kind.CHUNK: settings.max_chunk_bytes, Kind.OTHER: MAX_JSON_BYTES}
        self._room = {
            Kind.CHUNK: max(ROOM_BYTES, settings.max_chunk_bytes),
            Kind.OTHER: ROOM_BYTES,
            Kind.UPLOAD: settings.max_uploads,
            Kind.SOCKET: settings.max_sockets,
            Kind.CHECK: CHECKS,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == "/healthz":
            return await self._app(scope, receive, send)
        kind = _kind_of(scope)
        need = self._need(kind, Headers(scope=scope))
        if need > self._room[kind]:
            self._refusals[kind] += 1
            await _drop_what_has_come(scope, receive)
            return await try_again(BUSY)(scope, receive, send)
        self._room[kind] -= need
        try:
            await self._app(scope, receive if kind is Kind.SOCKET else _impatient(receive), send)
        finally:
            self._room[kind] += need

    def _need(self, kind: Kind, headers: Headers) -> int:
        """Bytes where the body is held whole, or else one place."""
        if (largest := self._largest.get(kind)) is None:
            return 1
        unknown = "transfer-encoding" in headers
        size = largest if unknown else min(largest, int(headers.get("content-length", 0)))
        return max(LEAST_BYTES, size)


def _kind_of(scope: Scope) -> Kind:
    if scope["type"] == "websocket":
        return Kind.SOCKET
    if scope["method"] == "PUT":
        return Kind.UPLOAD if scope["path"].endswith("/upload") else Kind.CHUNK
    return Kind.CHECK if scope["path"] in ("/readyz", "/metrics") else Kind.OTHER


async def _drop_what_has_come(scope: Scope, receive: Receive) -> None:
    """uvicorn drops the rest of a refused body, but keeps its start while the connection lasts."""
    if scope["type"] == "http" and "expect" not in Headers(scope=scope):  # Or it asks for the body.
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                await receive()


def _impatient(receive: Receive) -> Receive:
    more_body = True

    async def impatient() -> Message:
        nonlocal more_body
        try:
            async with asyncio.timeout(SILENCE_S if more_body else None):
                message = await receive()
        except TimeoutError:
            headers = {"Retry-After": str(RETRY_AFTER_S), "Connection": "close"}
            detail = "The body stopped coming. Send it again."
            raise HTTPException(status.HTTP_503_SERVICE_UNAVAILABLE, detail, headers) from None
        more_body = message.get("more_body", False)
        return message

    return impatient


def limited_connections(settings: Settings) -> type[asyncio.Protocol]:
    """A connection has buffers before it has a request. uvicorn's own limit keeps it open."""
    refusal = (
        "HTTP/1.1 503 Service Unavailable\r\n"
        f"Retry-After: {RETRY_AFTER_S}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    )

    class Limited(HttpToolsProtocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            if len(self.connections) > settings.max_sockets + SPARE_CONNECTIONS:
                transport.write(refusal.encode())
                transport.close()

    return Limited
