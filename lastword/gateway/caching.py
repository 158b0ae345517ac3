"""A meeting's words must not outlive its erasure in a browser's or a proxy's cache."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def keep_api_out_of_caches(app: ASGIApp) -> ASGIApp:
    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        is_api = scope.get("path", "").startswith("/api/")
        await app(scope, receive, send_marked if is_api else send)

    return route
