"""Reads the bodies of a server's successful responses, which are not always successes."""

import re
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from lastword.processors.minutes.model.failures import TooLong, classify
from lastword.processors.minutes.terms import BadAnswer

# Some chat templates open the block in the prompt, so the answer only closes it.
_THINKING = re.compile(r"\A(.*</think(ing)?>|\s*<think(ing)?>.*)", re.DOTALL)
_CUT_OFF = (
    "The model's answer was cut off even for the smallest part: "
    "give it a larger context and raise LASTWORD_LLM_CONTEXT_TOKENS, or use another model."
)


class StillThinking(TooLong):
    """A reasoning model spent all its tokens before it began to answer."""


class _Block(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model] = Field(min_length=1)


Shape = TypeVar("Shape", bound=BaseModel)


def first_model(body: bytes) -> str:
    hint = "The model server lists no model: set LASTWORD_LLM_MODEL, and check the URL and key."
    return _read(_Models, body, hint).data[0].id


def reply_text(body: bytes, estimated_prompt_tokens: int) -> str:
    """What the model said, provided that it saw the whole prompt and finished its answer."""
    hint = "The server's answer is not a chat completion: check that LASTWORD_LLM_URL ends in /v1."
    completion = _read(_Completion, body, hint)
    if error := completion.error:
        # A gateway that has already sent its 200 puts the real status in the body.
        code = error.get("code") if isinstance(error, dict) else None
        raise classify(code if isinstance(code, int) and 400 <= code < 600 else 200, error)

    choice = (completion.choices or [_Choice()])[0]
    message = choice.message or _Message()
    if message.refusal or choice.finish_reason in ("content_filter", "refusal"):
        raise BadAnswer("The model refused to write these minutes: use another model.")
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(block.text for block in content)
    text = _THINKING.sub("", text).strip()
    if choice.finish_reason in ("length", "max_tokens", "model_length"):
        raise TooLong(_CUT_OFF) if text else StillThinking(_CUT_OFF)
    read_tokens = (completion.usage or _Usage()).prompt_tokens or 0
    if read_tokens < estimated_prompt_tokens and _fills_a_context(read_tokens):
        raise TooLong(
            "The model server cut the prompt short: give the model a larger context, "
            "or lower LASTWORD_LLM_CONTEXT_TOKENS to match."
        )
    return text


def _fills_a_context(tokens: int) -> bool:
    """Ollama silently cuts a prompt to its context, or to half. A round count is the trace."""
    return any(abs(tokens - 2**power) <= 4 for power in range(11, 21))


def _read(shape: type[Shape], body: bytes, hint: str) -> Shape:
    # Pydantic's error quotes its input, so it must not become the context of ours.
    with suppress(ValidationError):
        return shape.model_validate_json(body)
    raise BadAnswer(hint)
