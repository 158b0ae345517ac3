"""Who is calling, by a bearer token or a session's cookie."""

import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import HTTPConnection

from lastword.gateway import origins
from lastword.gateway.cookies import Cookie
from lastword.storage import participants
from lastword.storage.credentials import Caller, Credentials, Kind
from lastword.storage.people import ADMINISTRATOR

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def current_caller(request: Request, bearer: Bearer) -> Caller:
    """With their role in the path's meeting, so that a request costs one query at most."""
    kind = Kind.TOKEN if bearer else Kind.SESSION
    secret = bearer.credentials if bearer else Cookie.SESSION.read(request)
    if not secret:
        raise _unknown()
    if kind is Kind.SESSION:
        await origins.refuse_foreign(request)
    return await run_in_threadpool(_identify, request, kind, secret)


def is_installations(request: Request, token: str) -> bool:
    return hmac.compare_digest(token.encode(), request.app.state.token.encode())


def is_for_metrics(request: Request, token: str) -> bool:
    wanted = request.app.state.services.settings.metrics_token
    return bool(wanted) and hmac.compare_digest(token.encode(), wanted.get_secret_value().encode())


def credentials(connection: HTTPConnection) -> Credentials:
    return Credentials(connection.app.state.token)


def _unknown() -> HTTPException:
    return HTTPException(401, "A valid token is needed.", {"WWW-Authenticate": "Bearer"})


def _identify(request: Request, kind: Kind, secret: str) -> Caller:
    meeting_id = request.path_params.get("meeting_id", "")
    if not meeting_id.isprintable():  # PostgreSQL cannot even look for a NUL.
        meeting_id = ""
    database = request.app.state.services.database
    if kind is Kind.TOKEN and is_installations(request, secret):
        if not meeting_id:  # So it works while PostgreSQL is away.
            return Caller(ADMINISTRATOR, None, None, None)
        with database.statements() as db:
            role = participants.role_of(db, meeting_id, ADMINISTRATOR)
        return Caller(ADMINISTRATOR, None, None, role)
    with database.statements() as db:
        caller = credentials(request).holder(db, kind, secret, meeting_id)
    if caller is None:
        raise _unknown()
    return caller
