"""A connection to an OpenAI-compatible server, which tells it nothing but what a job sends."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import openai

from lastword.processors.proxies import may_use_proxy

CONNECT_TIMEOUT_S = 10.0
PROGRESS_EVERY_S = 2.0

Result = TypeVar("Result")

# What they log has varied from version to version, and has included URLs and whole requests.
for _library in ("openai", "httpx", "httpx2", "httpcore", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        # The library's own describe this machine and pass on OPENAI_* variables.
        json = "application/json"
        return {"Accept": json, "Content-Type": json, "User-Agent": "lastword"}


@dataclass(frozen=True)
class Link:
    """Asynchronous only so that a recalled job can hang up, which also stops the model."""

    client: openai.AsyncOpenAI
    _runner: asyncio.Runner
    _progress: Callable[[], None]

    def wait(self, work: Coroutine[Any, Any, Result]) -> Result:
        """Its result, reporting progress until it comes."""
        task = self._runner.get_loop().create_task(work)
        try:
            while not task.done():
                self._runner.run(asyncio.wait([task], timeout=PROGRESS_EVERY_S))
                self._progress()
        finally:
            task.cancel()
            self._runner.run(asyncio.wait([task]))
        return task.result()


@contextmanager
def open_link(url: str | None, key: str, progress: Callable[[], None]) -> Iterator[Link]:
    assert url, "The library would turn to OpenAI's own server."
    client = _Client(
        base_url=url,
        api_key=key or "none",  # With none, it would send OPENAI_API_KEY to whichever server.
        max_retries=0,
        timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_S),
        # All goes to the configured server alone: by no redirect, and if local by no proxy.
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=may_use_proxy(url)
        ),
    )
    with asyncio.Runner() as runner:
        try:
            yield Link(client, runner, progress)
        finally:
            runner.run(client.close())
