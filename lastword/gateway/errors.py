"""Every refusal is `{"detail": "one line"}`."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from lastword.audio import BadAudio
from lastword.storage.errors import Conflict, NotFound, TooLate, Unavailable
from lastword.storage.intake import TooLong

log = logging.getLogger(__name__)

STATUS_OF: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    NotFound: 404,
    Conflict: 409,
    TooLate: 410,
    TooLong: 413,
    BadAudio: 422,
}
RETRY_AFTER_S = 2


def handle_errors(app: FastAPI) -> None:
    for error in STATUS_OF:
        app.add_exception_handler(error, _refused)
    app.add_exception_handler(Unavailable, _unavailable)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(Exception, _failed)


def try_again(detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, 503, {"Retry-After": str(RETRY_AFTER_S)})


async def _refused(_: Request, error: Exception) -> JSONResponse:
    status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
    return JSONResponse({"detail": str(error)}, status)


async def _unavailable(_: Request, error: Exception) -> JSONResponse:
    return try_again(str(error))


async def _failed(request: Request, error: Exception) -> JSONResponse:
    """uvicorn then logs where it happened, but does not know to which meeting."""
    log.error("a request for meeting %.36s failed", request.path_params.get("meeting_id"))
    return JSONResponse({"detail": f"The gateway failed ({type(error).__name__})."}, 500)


async def _invalid(_: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, RequestValidationError)
    faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    return JSONResponse({"detail": "; ".join(faults)}, 422)
