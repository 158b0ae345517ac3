"""A browser's session: begun with the installation's token or a sign-in link, and ended."""

from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, Field

from lastword.gateway import auth, origins, seen
from lastword.gateway.access import Backend, Calling
from lastword.gateway.cookies import Cookie
from lastword.gateway.models import Person
from lastword.storage import people
from lastword.storage.credentials import Kind
from lastword.storage.database import Connection

SESSION_FOR = timedelta(days=365)
SPENT = "This token or link is wrong, used or expired."

# Another site could otherwise sign a visitor in as someone else, and be sent their recordings.
router = APIRouter(prefix="/api", tags=["sign-in"], dependencies=[Depends(origins.refuse_foreign)])

Screen = Annotated[str, Field(pattern=r"^/([a-z]+(/[A-Za-z0-9-]{1,64})?)?$", max_length=100)]


class Choices(BaseModel):
    provider: str | None = Field(description="What to call the OpenID Connect provider, if any.")


class Secret(BaseModel):
    token: str = Field(max_length=1000)


class SignOut(BaseModel):
    everywhere: bool = Field(False, description="End all your sessions and links. Tokens stay.")


@router.get("/sign-in")
async def sign_in_choices(services: Backend) -> Choices:
    issuer, name = services.settings.oidc_issuer, services.settings.oidc_name
    return Choices(provider=issuer and (name or urlsplit(issuer).hostname))


@router.post("/sign-in", status_code=204)
def sign_in(secret: Secret, request: Request, response: Response, services: Backend) -> None:
    """Trade the installation's token, or a sign-in link's, for a cookie. A link works once."""
    with services.database.transaction() as db:
        if auth.is_installations(request, secret.token):
            person: str | None = people.ADMINISTRATOR
        else:
            person = auth.credentials(request).spend(db, Kind.LINK, secret.token)
        if person is None:
            raise HTTPException(401, SPENT)
        begin_session(db, request, response, person)


@router.post("/sign-in/preview")
def preview_link(secret: Secret, request: Request, services: Backend) -> Person:
    """Whom a sign-in link is for. This does not use it up."""
    with services.database.transaction() as db:
        if holder := auth.credentials(request).holder(db, Kind.LINK, secret.token):
            return seen.person(people.get(db, holder.person))
    raise HTTPException(401, SPENT)


@router.post("/sign-out", status_code=204)
def sign_out(
    caller: Calling,
    request: Request,
    response: Response,
    services: Backend,
    how: SignOut | None = None,
) -> None:
    with services.database.transaction() as db:
        if how and how.everywhere:
            auth.credentials(request).revoke_all(db, caller.person, Kind.SESSION, Kind.LINK)
        _end_session(db, request)
    Cookie.SESSION.clear(request, response)


def begin_session(
    db: Connection,
    request: Request,
    response: Response,
    person: str,
    lifetime: timedelta = SESSION_FOR,
) -> None:
    secret, _ = auth.credentials(request).issue(db, person, Kind.SESSION, lifetime)
    _end_session(db, request)
    Cookie.SESSION.write(request, response, secret, lifetime)


def _end_session(db: Connection, request: Request) -> None:
    auth.credentials(request).spend(db, Kind.SESSION, Cookie.SESSION.read(request))
