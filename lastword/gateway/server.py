"""The gateway's process."""

import asyncio
import threading
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from socket import socket
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from lastword.gateway import (
    account_api,
    admission,
    health,
    meetings_api,
    minutes_api,
    oidc,
    outside_api,
    people_api,
    playback,
    pyannoteai,
    recording_api,
    recording_socket,
    registry,
    replace_api,
    search_api,
    sharing_api,
    sign_in_api,
    speakers_api,
    tickets,
    vocabulary_api,
    watch_socket,
)
from lastword.gateway.caching import keep_api_out_of_caches
from lastword.gateway.errors import handle_errors
from lastword.gateway.hub import Hub
from lastword.gateway.ingest import Ingest
from lastword.gateway.metrics import api as metrics_api
from lastword.gateway.models import Refusal
from lastword.gateway.pages import add_pages
from lastword.schemas.settings import Settings
from lastword.storage.services import Services, connect

CONNECTIONS = 12
DRAIN_S = 10
MIN_TOKEN_CHARS = 16  # Nothing limits guesses at it.


def serve(settings: Settings) -> None:
    if settings.token is None:
        raise SystemExit("The gateway needs LASTWORD_TOKEN.")
    token = settings.token.get_secret_value()
    on_a_network = settings.public_url or settings.host not in ("127.0.0.1", "::1", "localhost")
    if on_a_network and len(token) < MIN_TOKEN_CHARS:
        raise SystemExit(
            f"On a network, LASTWORD_TOKEN needs {MIN_TOKEN_CHARS} characters or more."
        )
    with connect(settings, CONNECTIONS) as services:
        app = create_app(services, token)
        frame_bytes = min(settings.max_chunk_bytes, admission.MAX_FRAME_BYTES)
        config = uvicorn.Config(
            app,
            host=settings.host,
            port=settings.port,
            http=admission.limited_connections(settings),
            # For clients that print links, and may have come by another address than browsers do.
            headers=[("Link", f'<{url}>; rel="home"')] if (url := settings.public_url) else [],
            log_config=None,
            access_log=False,  # It would record the sign-in link's token.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_S,
            ws_max_size=frame_bytes + recording_socket.HEAD.size,
            ws_per_message_deflate=False,  # Audio does not shrink.
        )
        with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has stopped.
            _Server(config, app.state.hand_over).run()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, hand_over: recording_socket.HandOver) -> None:
        super().__init__(config)
        self._hand_over = hand_over

    async def shutdown(self, sockets: list[socket] | None = None) -> None:
        for listener in self.servers:  # First, or the recorders would come straight back here.
            listener.close()
        await self._hand_over.run(DRAIN_S)
        await super().shutdown(sockets)


def create_app(services: Services, token: str) -> FastAPI:
    refusals: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Refusal, "description": "Refused."},
        503: {"model": Refusal, "description": "Try again after `Retry-After` seconds."},
    }
    app = FastAPIOffline(
        title="Lastword",
        version=version("lastword"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses=refusals,
        generate_unique_id_function=lambda route: route.name,
        lifespan=_watching,
    )
    app.state.services, app.state.token = services, token
    app.state.ingest, app.state.watch = Ingest(services), health.Watch(services)
    app.state.hub = Hub(services.settings)
    app.state.hand_over = recording_socket.HandOver()
    for module in (meetings_api, recording_api, speakers_api, minutes_api, health):
        app.include_router(module.router)
    for module in (sign_in_api, oidc, account_api, people_api, sharing_api):
        app.include_router(module.router)
    for module in (search_api, vocabulary_api, replace_api):
        app.include_router(module.router)
    for module in (playback, pyannoteai, outside_api):
        app.include_router(module.router)
    app.include_router(watch_socket.router)
    app.include_router(tickets.router)
    app.include_router(metrics_api.router)
    app.include_router(recording_socket.router)
    app.mount(registry.PATH, registry.app)
    add_pages(app)
    app.add_middleware(_limit_json)
    app.add_middleware(keep_api_out_of_caches)
    app.state.refusals = Counter()
    app.add_middleware(admission.Admission, services.settings, app.state.refusals)
    handle_errors(app)
    return app


@asynccontextmanager
async def _watching(app: FastAPI) -> AsyncIterator[None]:
    stop = threading.Event()
    threading.Thread(target=app.state.watch.run, args=[stop], daemon=True).start()
    loop = asyncio.get_running_loop()
    threading.Thread(target=app.state.hub.run, args=[loop, stop], daemon=True).start()
    yield
    stop.set()


def _limit_json(app: ASGIApp) -> ASGIApp:
    """FastAPI reads a JSON body before it asks who sent it. Audio is PUT, with its own limits."""
    limited = RequestBodyLimitMiddleware(app, admission.MAX_JSON_BYTES)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        await (app if scope.get("method") == "PUT" else limited)(scope, receive, send)

    return route
