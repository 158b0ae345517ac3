"""Signing in through an OpenID Connect provider: the code flow, with PKCE, a state and a nonce."""

import hmac
import logging
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta
from enum import StrEnum
from functools import cache
from typing import Annotated, Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, SecretStr

from lastword.gateway.access import Backend
from lastword.gateway.cookies import Cookie
from lastword.gateway.requests import one_line
from lastword.gateway.sign_in_api import Screen, begin_session
from lastword.schemas import allowlist
from lastword.schemas.settings import Settings
from lastword.storage import people
from lastword.storage.errors import NotFound

PATH = "/api/sign-in/oidc"
ATTEMPT_FOR = timedelta(minutes=30)
# Also how long someone whom the provider has dropped stays signed in.
SESSION_FOR = timedelta(days=14)
TIMEOUT_S = 10
NAME_CLAIMS = ("name", "preferred_username", "email", "sub")
PROVIDER_ERRORS = (AuthlibBaseError, httpx2.HTTPError, ValueError)  # The last: it is not JSON.

log = logging.getLogger(__name__)
router = APIRouter(prefix=PATH, tags=["sign-in"])


class Problem(StrEnum):
    """The page is told it as `?problem=`."""

    EXPIRED = "expired"
    PROVIDER_FAILED = "provider_failed"
    NOT_ADMITTED = "not_admitted"


class Attempt(BaseModel):
    """Kept, unsigned, in the browser that began it, which can therefore change it.

    So the state and the nonce are hashes of its secret. Otherwise whoever saw another's code could
    write an attempt to match it.
    """

    code_verifier: str
    then: Screen

    @property
    def state(self) -> str:
        return self._derived(b"state")

    @property
    def nonce(self) -> str:
        return self._derived(b"nonce")

    def _derived(self, purpose: bytes) -> str:
        return hmac.digest(self.code_verifier.encode(), purpose, "sha256").hex()


@router.get("", status_code=303)
async def go_to_provider(
    request: Request, services: Backend, then: Annotated[Screen, Query(alias="next")] = "/"
) -> Response:
    """For a browser to visit."""
    settings = services.settings
    attempt = Attempt(code_verifier=secrets.token_urlsafe(32), then=then)
    try:
        begun = await _client(settings).create_authorization_url(
            _callback(settings),
            state=attempt.state,
            nonce=attempt.nonce,
            code_verifier=attempt.code_verifier,
        )
    except PROVIDER_ERRORS as error:
        return _failed(error, then)
    response = RedirectResponse(begun["url"], 303)
    kept = urlsafe_b64encode(attempt.model_dump_json().encode()).decode()
    Cookie.ATTEMPT.write(request, response, kept, ATTEMPT_FOR)
    return response


@router.get("/callback", status_code=303)
async def return_from_provider(
    request: Request, services: Backend, state: str = "", code: str = "", error: str = ""
) -> Response:
    """The redirect URI to register with the provider."""
    try:
        attempt = Attempt.model_validate_json(urlsafe_b64decode(Cookie.ATTEMPT.read(request)))
    except ValueError:
        return _refused(Problem.EXPIRED)
    if not hmac.compare_digest(state.encode(), attempt.state.encode()):
        return _refused(Problem.EXPIRED)
    if error == "access_denied":  # The provider said no, or the person did.
        return _refused(Problem.NOT_ADMITTED, attempt.then)
    if not code:
        return _failed(AuthlibBaseError(error or "no code"), attempt.then)
    try:
        claims = await _claims(services.settings, attempt, code)
    except PROVIDER_ERRORS as failure:
        return _failed(failure, attempt.then)
    if not allowlist.admits(allowlist.parse(services.settings.oidc_allow or ""), claims):
        log.warning("LASTWORD_OIDC_ALLOW admits nobody with these claims: %s", ", ".join(claims))
        return _refused(Problem.NOT_ADMITTED, attempt.then)
    return await run_in_threadpool(_let_in, request, claims, attempt.then)


async def _claims(settings: Settings, attempt: Attempt, code: str) -> dict[str, Any]:
    client = _client(settings)
    assert client.client_id
    token = await client.fetch_access_token(
        _callback(settings), code=code, code_verifier=attempt.code_verifier
    )
    token["userinfo"] = signed = await client.parse_id_token(
        token, attempt.nonce, {"aud": {"essential": True, "value": client.client_id}}
    )
    if not signed:
        raise ValueError("no ID token")
    # Some providers put little more than the subject in the ID token.
    has_more = "userinfo_endpoint" in client.server_metadata
    asked = await client.userinfo(token=token) if has_more else {}
    # One answer's `email_verified` says nothing of the other's address.
    email = allowlist.verified_email(signed) or allowlist.verified_email(asked)
    claims = {**asked, **signed, "email": email, "email_verified": True}
    return {name: value for name, value in claims.items() if email or "email" not in name}


def _let_in(request: Request, claims: dict[str, Any], then: str) -> Response:
    email = allowlist.verified_email(claims)
    names = (one_line(str(claims.get(claim) or ""))[:200] for claim in NAME_CLAIMS)
    name = next(filter(None, names), "")
    response = RedirectResponse(then, 303)
    with request.app.state.services.database.transaction() as db:
        person = people.from_provider(db, claims["iss"], claims["sub"], name, email)
        if person.removed:
            return _refused(Problem.NOT_ADMITTED, then)
        begin_session(db, request, response, person.id, SESSION_FOR)
    Cookie.ATTEMPT.clear(request, response)
    return response


def _client(settings: Settings) -> StarletteOAuth2App:
    if settings.oidc_issuer is None:
        raise NotFound("This installation has no provider.")
    return _registered(
        settings.oidc_issuer,
        settings.oidc_client_id,
        settings.oidc_client_secret,
        settings.oidc_scopes,
    )


@cache
def _registered(
    issuer: str, client_id: str, secret: SecretStr | None, scopes: str
) -> StarletteOAuth2App:
    """It remembers the provider's addresses and keys."""
    client: StarletteOAuth2App = OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret and secret.get_secret_value(),
        server_metadata_url=f"{issuer.removesuffix('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *scopes.split()])),
            "code_challenge_method": "S256",
            "timeout": TIMEOUT_S,
        },
    )
    return client


def _callback(settings: Settings) -> str:
    return f"{settings.public_url}{PATH}/callback"


def _failed(error: Exception, then: str) -> Response:
    """Only the error's code is logged, since a provider's description can quote a secret."""
    code = error.error if isinstance(error, AuthlibBaseError) else type(error).__name__
    log.warning("signing in through the provider failed: %.60r", code)
    return _refused(Problem.PROVIDER_FAILED, then)


def _refused(problem: Problem, then: str = "/") -> Response:
    return RedirectResponse(f"{then}?problem={problem}", 303)
