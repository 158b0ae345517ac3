"""One question at a time to an OpenAI-compatible server, whichever dialect it speaks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai

from lastword.processors.minutes.model.answers import SCHEMA
from lastword.processors.minutes.model.failures import Rejected, classify, complaint
from lastword.processors.minutes.model.prompts import Prompt
from lastword.processors.minutes.model.replies import StillThinking, first_model, reply_text
from lastword.processors.minutes.terms import BadAnswer, ModelFailure, ModelUnreachable
from lastword.schemas.settings import Settings

CONNECT_TIMEOUT_S = 10.0
ANSWER_TIMEOUT_S = 900.0  # A model on a CPU can take many minutes over one part.
PROGRESS_EVERY_S = 2.0

# What they log has varied from version to version, and has included URLs and whole requests.
for _library in ("openai", "httpx", "httpx2", "httpcore", "httpcore2"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        # The library's own describe this machine and pass on OPENAI_* variables.
        json = "application/json"
        return {"Accept": json, "Content-Type": json, "User-Agent": "lastword"}


@contextmanager
def connect(settings: Settings, progress: Callable[[], None]) -> Iterator["Chat"]:
    # With no key at all, the library would send OPENAI_API_KEY to whichever server this is.
    key = (settings.llm_key.get_secret_value().strip() if settings.llm_key else "") or "none"
    if not (key.isascii() and key.isprintable()):
        raise BadAnswer("LASTWORD_LLM_KEY holds characters that no key has: copy it again.")
    local = urlsplit(settings.llm_url).hostname in ("localhost", "127.0.0.1", "::1")
    client = _Client(
        base_url=settings.llm_url,
        api_key=key,
        max_retries=0,
        timeout=openai.Timeout(None, connect=CONNECT_TIMEOUT_S),
        # The words go to the configured server alone: by no redirect, and if local by no proxy.
        http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not local),
    )
    # Asynchronous only so that a recalled job can hang up, which also stops the model.
    with asyncio.Runner() as runner:
        try:
            yield Chat(settings, client, runner, progress)
        finally:
            runner.run(client.close())


class Chat:
    def __init__(
        self,
        settings: Settings,
        client: openai.AsyncOpenAI,
        runner: asyncio.Runner,
        progress: Callable[[], None],
    ) -> None:
        self.settings = settings
        self._client = client
        self._runner = runner
        self._progress = progress
        self._declined: set[str] = set()
        self._last_complaint = ""

    @cached_property
    def model(self) -> str:
        if self.settings.llm_model:
            return self.settings.llm_model
        try:
            listing = self._wait(self._client.with_raw_response.models.list())
        except BadAnswer:
            listing = b""
        return first_model(listing)

    def check(self) -> None:
        """Raises a `ModelFailure` unless the server lists a model. Sends it nothing else."""
        models = self._client.with_raw_response.models
        first_model(self._wait(models.list(timeout=CONNECT_TIMEOUT_S)))

    def ask(self, prompt: Prompt) -> str:
        """The model's whole answer, asking more plainly for as long as that may help."""
        model = self.model
        while True:
            options = self._options(prompt)
            request = self._client.with_raw_response.chat.completions.create(
                model=model,
                messages=[
                    {"role": "system", "content": prompt.system},
                    {"role": "user", "content": prompt.user},
                ],
                extra_body=options,
            )
            try:
                return reply_text(self._wait(request), prompt.tokens)
            except Rejected:
                if not options:
                    raise
                named = {name for name in options if name in self._last_complaint}
                self._declined |= named or {*options, "max_completion_tokens"}
            except StillThinking:
                limits = {"max_tokens", "max_completion_tokens"}
                if limits.isdisjoint(options):
                    raise
                self._declined |= limits

    def _options(self, prompt: Prompt) -> dict[str, object]:
        """What improves an answer, less what this server has declined."""
        limit = "max_completion_tokens" if "max_tokens" in self._declined else "max_tokens"
        schema = {"name": "minutes", "strict": True, "schema": SCHEMA}
        options = {
            limit: self.settings.llm_context_tokens - prompt.tokens,
            "temperature": 0.2,  # Above 0, so that a second try can differ from the first.
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        return {name: value for name, value in options.items() if name not in self._declined}

    def _wait(self, request: Awaitable[Any]) -> bytes:
        """The response's body, reporting progress until it comes."""
        task = self._runner.get_loop().create_task(self._send(request))
        try:
            while not task.done():
                self._runner.run(asyncio.wait([task], timeout=PROGRESS_EVERY_S))
                self._progress()
        finally:
            task.cancel()
            self._runner.run(asyncio.wait([task]))
        if isinstance(outcome := task.result(), ModelFailure):
            raise outcome
        return outcome

    async def _send(self, request: Awaitable[Any]) -> bytes | ModelFailure:
        # Failures are returned, so that the library's, which quote the server, are in no chain.
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                return bytes((await request).content)
        except openai.APIStatusError as error:
            self._last_complaint = complaint(error.body)
            return classify(error.status_code, error.body)
        except openai.APIConnectionError:
            return ModelUnreachable(
                "The model server cannot be reached: check that it is running at LASTWORD_LLM_URL."
            )
        except TimeoutError:
            return ModelUnreachable(
                "The model server did not answer in time: "
                "use a faster model, or lower LASTWORD_LLM_CONTEXT_TOKENS."
            )
