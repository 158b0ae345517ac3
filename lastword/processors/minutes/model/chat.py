"""One question at a time to an OpenAI-compatible server, whichever dialect it speaks."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import openai

from lastword.processors.minutes.model.answers import SCHEMA
from lastword.processors.minutes.model.failures import Rejected, classify, complaint
from lastword.processors.minutes.model.prompts import Prompt
from lastword.processors.minutes.model.replies import StillThinking, first_model, reply_text
from lastword.processors.minutes.terms import BadAnswer, ModelFailure, ModelUnreachable
from lastword.processors.openai_link import CONNECT_TIMEOUT_S, Link, open_link
from lastword.schemas.settings import Settings

ANSWER_TIMEOUT_S = 900.0  # A model on a CPU can take many minutes over one part.


@contextmanager
def connect(settings: Settings, progress: Callable[[], None]) -> Iterator["Chat"]:
    key = settings.llm_key.get_secret_value().strip() if settings.llm_key else ""
    if not (key.isascii() and key.isprintable()):
        raise BadAnswer("LASTWORD_LLM_KEY holds characters that no key has: copy it again.")
    with open_link(settings.llm_url, key, progress) as link:
        yield Chat(settings, link)


class Chat:
    def __init__(self, settings: Settings, link: Link) -> None:
        self.settings = settings
        self._link, self._client = link, link.client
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
        if isinstance(outcome := self._link.wait(self._send(request)), ModelFailure):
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
