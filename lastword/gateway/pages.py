"""The web page: one document for every screen, and the files that it loads."""

import hashlib
from functools import cache
from pathlib import Path
from string import Template
from typing import Annotated

from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from lastword.gateway import auth, sign_in_api
from lastword.gateway.access import Backend
from lastword.storage.people import ADMINISTRATOR

WEB = Path(__file__).parent / "web"

POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "media-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # With no policy allowed, innerHTML throws.
    "trusted-types 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), display-capture=(self), camera=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
FOREVER = "public, max-age=31536000, immutable"

router = APIRouter(include_in_schema=False)


def add_pages(app: FastAPI) -> None:
    app.include_router(router)
    app.mount("/static/{version}", _VersionedFiles(directory=WEB))


@router.get("/")
def home(
    request: Request,
    services: Backend,
    token: str | None = None,
    then: Annotated[sign_in_api.Screen, Query(alias="next")] = "/",
) -> Response:
    """With the installation's token, trade it for a cookie and get it out of the address bar."""
    if token is None:
        return page(request)
    if not auth.is_installations(request, token):
        return HTMLResponse(_document_for(request), 401, HEADERS)
    response = RedirectResponse(then, 303, HEADERS | {"Cache-Control": "no-store"})
    with services.database.transaction() as db:
        sign_in_api.begin_session(db, request, response, ADMINISTRATOR)
    return response


@router.get("/join")
@router.get("/account")
@router.get("/people")
@router.get("/search")
@router.get("/vocabulary")
@router.get("/meetings/{meeting_id}")
def page(request: Request) -> Response:
    """The same for everyone: what it shows comes from the API, which asks who is calling."""
    return HTMLResponse(_document_for(request), headers=HEADERS)


class _VersionedFiles(StaticFiles):
    """The files' address changes with their content, so a browser never has to ask twice."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # During a deploy, a page from another gateway can ask this one for another version.
        is_ours = scope["path_params"]["version"] == _version()
        response.headers.update(HEADERS | {"Cache-Control": FOREVER if is_ours else "no-store"})
        return response


@cache
def _version() -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, WEB.rglob("*"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _document_for(request: Request) -> str:
    settings = request.app.state.services.settings
    return _document(settings.max_upload_bytes, settings.keep_audio_s or 0)


@cache
def _document(max_upload_bytes: int, keep_audio_s: float) -> str:
    """It names every module, so that a first visit need not find them one import at a time."""
    static = f"/static/{_version()}"
    modules = "\n".join(
        f'<link rel="modulepreload" href="{static}/{path.relative_to(WEB).as_posix()}">'
        for path in sorted(WEB.rglob("*.js"))
    )
    template = Template((WEB / "index.html").read_text(encoding="utf-8"))
    return template.substitute(
        static=static, modules=modules, max_upload_bytes=max_upload_bytes, keep_audio_s=keep_audio_s
    )
