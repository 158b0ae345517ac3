"""Cookies that no script can read, and that over HTTPS no sibling domain can plant."""

from datetime import timedelta
from enum import StrEnum
from urllib.parse import urlsplit

from fastapi import Request, Response

from lastword.gateway import origins


class Cookie(StrEnum):
    SESSION = "lastword"
    ATTEMPT = "lastword-attempt"

    def read(self, request: Request) -> str:
        return request.cookies.get(self._name(request), "")

    def write(self, request: Request, response: Response, value: str, lifetime: timedelta) -> None:
        response.set_cookie(
            self._name(request),
            value,
            max_age=round(lifetime.total_seconds()),
            httponly=True,
            samesite="lax",
            secure=origins.is_secure(request),
        )

    def clear(self, request: Request, response: Response) -> None:
        self.write(request, response, "", timedelta())

    def _name(self, request: Request) -> str:
        """Cookies ignore ports, and stacks can run side by side."""
        prefix = "__Host-" if origins.is_secure(request) else ""
        return f"{prefix}{self}-{urlsplit(origins.ours(request)).port or 0}"
