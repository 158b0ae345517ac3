"""Who is calling: the holder of the installation's token, in a header or a cookie."""

import hmac
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

LOCAL_USER = "local"
COOKIE_AGE_S = 365 * 24 * 3600

router = APIRouter()


async def current_user(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    if bearer:
        _require(bearer.credentials, request.app.state.token)
        return LOCAL_USER
    _require(request.cookies.get(_cookie_name(request), ""), _cookie_value(request))
    # SameSite does not keep out a page on another port of the same host.
    origin = request.headers.get("origin")
    if origin is not None and urlsplit(origin).netloc != request.url.netloc:
        raise HTTPException(403, "Requests from other sites are refused.")
    return LOCAL_USER


class Credentials(BaseModel):
    token: str = Field(max_length=1000)


@router.post("/api/sign-in", status_code=204, tags=["sign-in"])
def sign_in(credentials: Credentials, request: Request, response: Response) -> None:
    """Trade the token for a cookie."""
    _require(credentials.token, request.app.state.token)
    response.set_cookie(
        _cookie_name(request),
        _cookie_value(request),
        max_age=COOKIE_AGE_S,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )


def _require(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(), expected.encode()):
        raise HTTPException(401, "A valid token is needed.", {"WWW-Authenticate": "Bearer"})


def _cookie_name(request: Request) -> str:
    """Cookies ignore ports, and stacks can run side by side."""
    return f"lastword-{request.url.port or 0}"


def _cookie_value(request: Request) -> str:
    return hmac.new(request.app.state.token.encode(), b"cookie", "sha256").hexdigest()
