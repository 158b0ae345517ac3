"""A meeting must not outlive its erasure in a cache, nor be played by another site's page."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Cache-Control": "no-store",
    # Over plain HTTP, nothing in an <audio>'s request shows that another port's page made it.
    "Cross-Origin-Resource-Policy": "same-origin",
}


def keep_api_out_of_caches(app: ASGIApp) -> ASGIApp:
    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        is_api = scope.get("path", "").startswith("/api/")
        await app(scope, receive, send_marked if is_api else send)

    return route
