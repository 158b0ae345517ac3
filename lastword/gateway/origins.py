"""Where browsers reach this installation, and whether a request comes from a page of ours."""

from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.requests import HTTPConnection


def ours(connection: HTTPConnection) -> str:
    public: str | None = connection.app.state.services.settings.public_url
    return public or f"{'https' if connection.url.is_secure else 'http'}://{connection.url.netloc}"


def is_foreign(connection: HTTPConnection) -> bool:
    """SameSite does not keep out a page on another port, or on a sibling domain."""
    headers = connection.headers
    if (origin := headers.get("origin")) is not None:
        return origin != ours(connection)
    # An <audio> or a <script> sends no Origin. A link, which shows its page nothing, may be used.
    is_link = (
        headers.get("sec-fetch-dest") == "document" and connection.scope.get("method") == "GET"
    )
    return headers.get("sec-fetch-site") in ("same-site", "cross-site") and not is_link


async def refuse_foreign(connection: HTTPConnection) -> None:
    if is_foreign(connection):
        detail = f"Only pages at {ours(connection)} may ask this. LASTWORD_PUBLIC_URL sets that."
        raise HTTPException(403, detail)


def is_secure(connection: HTTPConnection) -> bool:
    return urlsplit(ours(connection)).scheme == "https"
