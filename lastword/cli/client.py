"""A client of the HTTP API that waits out restarts and outages, and fails in one line."""

import io
import ipaddress
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from lastword.cli.errors import Problem
from lastword.gateway.exports import ExportFormat, one_line
from lastword.gateway.models import (
    Hits,
    Meeting,
    MeetingList,
    MeetingSummary,
    Replaced,
    Vocabulary,
)
from lastword.schemas.vocabulary import State

PATIENCE_S = 300  # Well past a database failover, which takes up to 120 s.
PAUSE_S = 0.25
PAGE = 100
PIECE_BYTES = 1024**2
TIMEOUT = httpx.Timeout(30, connect=5)
UPLOAD_TIMEOUT = httpx.Timeout(300, connect=5)  # The answer waits until all of it is durable.
TRY_AGAIN = {429, 502, 503, 504}
AT_REST = {State.AWAITING_SPEAKERS, State.AWAITING_REVIEW, State.CONFIRMED, State.FAILED}

Answer = TypeVar("Answer", bound=BaseModel)


class ServerProblem(Problem):
    """The server cannot be used at all, whatever is asked of it."""


class Refused(Problem):
    """The server answered, and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """`local` is for a stack on this machine: it may still be starting, and needs no proxy.

    `on_wait` is told the reason each time a call has to be tried again.
    """

    def __init__(
        self,
        url: str,
        token: str | None,
        *,
        local: bool = False,
        on_wait: Callable[[str], None] = lambda _: None,
    ) -> None:
        base = _base_url(url)
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise Problem("LASTWORD_TOKEN holds characters that no token has: copy it again.")
        self.url = str(base).rstrip("/")
        self.home = self.url
        """Where browsers reach it. At any other address it would refuse them."""
        self._patience_s: float = PATIENCE_S
        self._on_wait = on_wait
        self._known_to_exist = local
        try:
            self._http = httpx.Client(
                base_url=base,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=TIMEOUT,
                # Given a transport, httpx ignores the proxy variables but not SSL_CERT_FILE.
                transport=httpx.HTTPTransport() if local or _is_loopback(base.host) else None,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise Problem(
                "A proxy or certificate variable cannot be used: check HTTP_PROXY, HTTPS_PROXY, "
                "ALL_PROXY and SSL_CERT_FILE."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @contextmanager
    def patience(self, seconds: float) -> Iterator[None]:
        usual_s, self._patience_s = self._patience_s, seconds
        try:
            yield
        finally:
            self._patience_s = usual_s

    def link(self, meeting_id: str) -> str:
        return f"{self.home}/meetings/{meeting_id}"

    def create_meeting(self, title: str, language: str | None, vocabulary: list[str]) -> Meeting:
        body = {"title": title, "language": language, "vocabulary": vocabulary}
        unattended = {"confirm_speakers": False, "keep_audio": False}
        return self._ask(Meeting, "POST", "/api/meetings", json=body | unattended)

    def meetings(self, limit: int) -> list[MeetingSummary]:
        meetings: list[MeetingSummary] = []
        while wanted := min(PAGE, limit - len(meetings)):
            params = {"limit": wanted, "offset": len(meetings)}
            page = self._ask(MeetingList, "GET", "/api/meetings", params=params).meetings
            meetings += page
            if len(page) < wanted:
                break
        return meetings

    def search(self, query: str, limit: int) -> Hits:
        found = Hits(hits=[], more=True)
        while found.more and (wanted := min(PAGE, limit - len(found.hits))):
            params = {"q": one_line(query), "limit": wanted, "offset": len(found.hits)}
            page = self._ask(Hits, "GET", "/api/search", params=params)
            found = Hits(
                hits=found.hits + page.hits, titles=found.titles + page.titles, more=page.more
            )
        return found

    def vocabulary(self, meeting_id: str | None) -> list[str]:
        return self._ask(Vocabulary, "GET", _vocabulary_path(meeting_id)).terms

    def set_vocabulary(self, meeting_id: str | None, terms: list[str]) -> None:
        self._ask(Vocabulary, "PATCH", _vocabulary_path(meeting_id), json={"terms": terms})

    def replace(self, meeting_id: str, find: str, replacement: str, **how: bool) -> Replaced:
        """Never tried twice: Alan for Al, after an answer that was lost, would give Alanan."""
        body = {"find": find, "replacement": replacement, **how}
        with self.patience(0):
            return self._ask(Replaced, "POST", f"/api/meetings/{meeting_id}/replace", json=body)

    def upload(
        self, meeting_id: str, file: BinaryIO, on_sent: Callable[[int, int], None] = lambda *_: None
    ) -> None:
        """Sends a recording, which ends the meeting. `on_sent` gets the bytes so far and in all."""
        size = file.seek(0, io.SEEK_END)
        sent_whole = 0

        def pieces() -> Iterator[bytes]:
            nonlocal sent_whole
            file.seek(0)
            while left := size - file.tell():
                if not (piece := file.read(min(left, PIECE_BYTES))):
                    raise Problem("The file shrank while it was being sent: try again.")
                yield piece
                on_sent(file.tell(), size)
            sent_whole += 1

        def put() -> httpx.Response:
            maybe_stored = sent_whole > 0
            response = self._http.put(
                f"/api/meetings/{meeting_id}/upload",
                content=pieces(),
                headers={"Content-Length": str(size), "Content-Type": "application/octet-stream"},
                timeout=UPLOAD_TIMEOUT,
            )
            # "Already ended", by an earlier try whose answer was lost.
            return httpx.Response(202) if maybe_stored and response.status_code == 409 else response

        self._call(put)

    def meeting(self, meeting_id: str) -> Meeting:
        return self._ask(Meeting, "GET", f"/api/meetings/{meeting_id}")

    def follow(self, meeting_id: str, *, for_minutes: bool = True) -> Iterator[Meeting]:
        """The meeting, again and again, until the work on it is done and its audio is deleted.

        Minutes are waited for only if they are wanted, and only until an attempt at them fails.
        """
        while True:
            meeting = self.meeting(meeting_id)
            yield meeting
            retrying = any(notice.code == "minutes_retrying" for notice in meeting.notices)
            go_without = meeting.state == State.SUMMARIZING and (retrying or not for_minutes)
            if (meeting.state in AT_REST or go_without) and meeting.audio == "deleted":
                return
            time.sleep(PAUSE_S)

    def export(self, meeting_id: str, format: ExportFormat, zone: str = "UTC") -> bytes:
        path, params = f"/api/meetings/{meeting_id}/export", {"format": format, "tz": zone}
        return self._call(lambda: self._http.get(path, params=params)).content

    def erase(self, meeting_id: str) -> None:
        try:
            self._call(lambda: self._http.delete(f"/api/meetings/{meeting_id}"))
        except Refused as refusal:
            if refusal.status != 404:
                raise

    def _ask(self, answer: type[Answer], method: str, path: str, **request: Any) -> Answer:
        try:
            response = self._call(lambda: self._http.request(method, path, **request))
            return answer.model_validate_json(response.content)
        except ValidationError:
            raise self._not_lastword() from None
        except Refused as refusal:
            if refusal.status in (404, 405) and not path.startswith("/api/meetings/"):
                raise self._not_lastword() from None
            raise

    def _call(self, send: Callable[[], httpx.Response]) -> httpx.Response:
        give_up_at = None
        while True:
            pause_s = PAUSE_S
            try:
                response = send()
            except httpx.RequestError as error:
                cause = one_line(str(error)).rstrip(".") or type(error).__name__
                if not self._known_to_exist:
                    raise ServerProblem(
                        f"Cannot reach {self.url} ({cause}): start the server, or check "
                        "LASTWORD_URL."
                    ) from error
                reason = f"{self.url} does not answer."
            else:
                self._known_to_exist = True
                if response.is_success:
                    self.home = one_line(response.links.get("home", {}).get("url", self.url))
                    return response
                if response.status_code == 401:
                    raise ServerProblem(
                        f"{self.url} needs its own token: set LASTWORD_TOKEN to it."
                    )
                reason = self._explain(response)
                if response.status_code not in TRY_AGAIN:
                    raise Refused(response.status_code, reason)
                with suppress(KeyError, ValueError):
                    pause_s = max(PAUSE_S, int(response.headers["Retry-After"]))
            now = time.monotonic()
            give_up_at = give_up_at or now + self._patience_s
            if now >= give_up_at:
                raise ServerProblem(f"Gave up after {self._patience_s:g} s: {reason}")
            self._on_wait(reason)
            time.sleep(min(pause_s, give_up_at - now))

    def _explain(self, response: httpx.Response) -> str:
        with suppress(ValueError, KeyError, TypeError):
            if isinstance(detail := response.json()["detail"], str):
                return one_line(detail)
        return f"{self.url} answered {response.status_code} {response.reason_phrase}."

    def _not_lastword(self) -> ServerProblem:
        return ServerProblem(
            f"{self.url} does not answer as a Lastword server: check LASTWORD_URL."
        )


def _vocabulary_path(meeting_id: str | None) -> str:
    return f"/api/meetings/{meeting_id}/vocabulary" if meeting_id else "/api/vocabulary"


def _base_url(text: str) -> httpx.URL:
    """Drops what may be secret, such as a sign-in link's token, since messages show the URL."""
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text.strip())
        url.host.encode("idna")  # As the resolver will, which refuses "a..b" with this error.
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536:
            return url.copy_with(username="", password="", query=None, fragment=None)
    raise Problem("LASTWORD_URL is not a web address: write it like http://127.0.0.1:8700.")


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
